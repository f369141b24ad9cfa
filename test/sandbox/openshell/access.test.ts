import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { checkOpenShell } from "../../../cli/doctor/openshell.ts";
import { configSchema } from "../../../config/schema.ts";
import { ANTHROPIC } from "../../../harnesses/shared/providers.ts";
import { mockUpstream, resolveUpstream } from "../../../model-proxy/upstream.ts";
import { parseRule } from "../../../network/rule.ts";
import { IMAGE_USER } from "../../../runtime/openshell/create.ts";
import {
  chooseProviderEndpoint,
  policyEndpointsFor,
} from "../../../sandbox/backends/openshell/access.ts";
import { openShellBackend } from "../../../sandbox/backends/openshell/backend.ts";
import { stageMounts } from "../../../sandbox/backends/openshell/mounts.ts";
import { COURIER_TO_LOOPBACK, edited, replayCli } from "../../runtime/openshell/support.ts";
import { sandboxAt, scratch, scratchState } from "../../support/cli.ts";

const contextOf = (config = {}, env = {}) =>
  ({ config: configSchema.parse(config), env, paths: { state: scratchState() } }) as never;
const upstreamAt = (url?: string) =>
  resolveUpstream([ANTHROPIC], { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: url });

const WITH_PROVIDER = { openshell: { keys: "provider" } };

test("the key stays on this machine by default", () => {
  expect(chooseProviderEndpoint(contextOf(), upstreamAt(), [])).toBeUndefined();
});

test("the key goes to OpenShell only where the gate stays the one way to use it", () => {
  const context = contextOf(WITH_PROVIDER);
  expect(chooseProviderEndpoint(context, upstreamAt(), [])).toEqual({
    host: "api.anthropic.com",
    port: 443,
    key: { header: "x-api-key", value: "k" },
  });
  const covering = [parseRule("*.anthropic.com")];
  expect(chooseProviderEndpoint(context, upstreamAt(), covering)).toBeUndefined();
  expect(chooseProviderEndpoint(context, upstreamAt("http://127.0.0.2:1"), [])).toBeUndefined();
});

test("neither the model's host nor this machine's loopback is opened to the agent", () => {
  const rules = ["*.anthropic.com:443", "localhost:3000", "example.com"].map(parseRule);
  expect(policyEndpointsFor(rules, { host: "api.anthropic.com", port: 443 })).toEqual([
    { host: "example.com", port: 80 },
    { host: "example.com", port: 443 },
  ]);
});

test("what a mask hides in a read-only mount is not uploaded", () => {
  const source = scratch({
    "data/plain": "text",
    "data/.env": "secret",
    "data/keys/id": "secret",
    empty: "",
  });
  const stage = stageMounts(
    [
      { type: "bind", source: join(source, "data"), target: "/data", readOnly: true },
      { type: "bind", source: join(source, "empty"), target: "/data/.env", readOnly: true },
      { type: "empty", target: "/data/keys" },
    ],
    scratch(),
    (path) => path,
  );
  const files = ["plain", ".env"].map((name) => readFileSync(join(stage, "data", name), "utf8"));
  expect([...files, readdirSync(join(stage, "data/keys"))]).toEqual(["text", "", []]);
});

test("policy show prints the configuration as OpenShell's policy", async () => {
  const home = scratch({
    "config.yaml": "network: { allow: [example.com] }\nopenshell: { keys: provider }",
  });
  const { stdout } = await sandboxAt(home)([
    "policy",
    "show",
    "--runtime",
    "openshell",
    "--connector",
    "codex",
  ]);
  expect(parse(String(stdout)).network_policies).toMatchObject({
    allowed: {
      endpoints: [{ port: 80 }, { host: "example.com", port: 443, enforcement: "enforce" }],
    },
    model: { endpoints: [{ host: "api.openai.com" }] },
  });
});

test("a configured gateway that is down stops a run with exit 3", async () => {
  const { env } = replayCli({ status: "status-down" });
  const run = await sandboxAt()(["run", "shell", scratch(), "--", "true"], { env });
  expect(run).toMatchObject({
    exitCode: 3,
    stderr: expect.stringMatching(/gateway does not answer/),
  });
});

test("a remote gateway needs an image by digest, and that image must pass the gate there", async () => {
  const { env, calls } = replayCli({
    status: edited("status", "127.0.0.1", "gateway.invalid"),
    "sandbox create": "list-down",
    "sandbox list": "list-empty",
  });
  const run = (...flags) =>
    sandboxAt()(["run", "codex", scratch(), "--mock", "-p", "x", ...flags], {
      env: { ...env, DOCKER_HOST: "unix:///none" },
    });
  expect(await run()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("sandbox image push"),
  });
  const image = `registry.invalid/codex@sha256:${"a".repeat(64)}`;
  expect(await run("--image", image)).toMatchObject({ exitCode: 4 });
  expect(calls().join()).toMatch(new RegExp(`--name check-\\S+ --from ${image}`));
});

const limits = { memoryBytes: 2 ** 30, pids: 10 };
const plan = {
  id: "1",
  name: "example",
  imageId: "sha256:1",
  user: IMAGE_USER,
  mounts: [],
  env: {},
  limits,
};
const checkPlan = {
  ...plan,
  model: mockUpstream(ANTHROPIC, "http://127.0.0.1:1"),
  checksModelRoute: true,
};
const NEWER = {
  status: edited("status", "0.0.111", "0.3.0"),
  "--version": edited("version", "0.0.111", "0.3.0"),
};

/** An engine's socket that answers as `product`. */
async function engineAt(path, product) {
  mkdirSync(dirname(path), { recursive: true });
  const server = createServer((_, response) => response.writeHead(200, { server: product }).end());
  await once(server.listen(path), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `unix://${path}`;
}

async function backendOn(replies, config = {}, env = {}) {
  const cli = replayCli(replies);
  const context = contextOf(config, { ...cli.env, DOCKER_HOST: "unix:///none", ...env });
  return { cli, backend: await openShellBackend(context, {}) };
}

test("a newer version is named in the sandbox's notices, and in a failure to start", async () => {
  const box = await (await backendOn(NEWER)).backend.start(plan);
  await box.remove();
  expect(box.notices[0]).toMatch(/gateway is version 0.3.0.*hook check decides/);
  const failing = { ...NEWER, "sandbox create": "list-down", "sandbox list": "list-empty" };
  await expect((await backendOn(failing)).backend.start(plan)).rejects.toThrow("version 0.3.0");
});

test("the provider route cannot be checked on a remote gateway, and the refusal has the fix", async () => {
  const remote = { status: edited("status", "127.0.0.1", "gateway.invalid") };
  const { backend, cli } = await backendOn(remote, WITH_PROVIDER);
  await expect(backend.start(checkPlan)).rejects.toThrow("Set openshell.keys to host");
  expect(cli.calls().join()).not.toContain("create");
});

test.runIf(process.platform === "linux")(
  "the check's sandbox is refused and removed if OpenShell passes the placeholder on",
  async () => {
    const env = { SANDBOX_MODEL_KEY: "placeholder", NODE_EXTRA_CA_CERTS: "/dev/null" };
    const { backend, cli } = await backendOn({}, WITH_PROVIDER, env);
    cli.program("busybox", COURIER_TO_LOOPBACK);
    await expect(backend.start(checkPlan)).rejects.toThrow(
      /did not deliver the model's key in the x-api-key header \(status 401\)/,
    );
    expect(cli.calls()).toContain("provider delete sandbox-1");
  },
);

test("images go to the engine that the gateway uses, where Docker and Podman both run", async () => {
  const folder = scratch();
  const docker = await engineAt(join(folder, "docker.sock"), "Docker/28.5.2 (linux)");
  const podman = await engineAt(join(folder, "podman/podman.sock"), "Libpod/5.4.2 (linux)");
  const env = { XDG_RUNTIME_DIR: folder, HOME: folder, DOCKER_HOST: docker };
  for (const [driver, host] of Object.entries({ docker, podman })) {
    const { backend } = await backendOn(
      { "gateway info": edited("info", "docker", driver) },
      {},
      env,
    );
    expect((await backend.engine()).host).toBe(host);
  }
});

test("doctor names each fault with its fix", async () => {
  const DOCKER_HOST = await engineAt(join(scratch(), "docker.sock"), "Docker/28.5.2 (linux)");
  async function faults(replies, landlock = 6, config = {}) {
    const { env } = replayCli({ "sandbox create": "probe-stock", ...replies });
    const context = contextOf(config, { ...env, DOCKER_HOST });
    return (await checkOpenShell(context, async () => landlock))
      .filter(({ status, fix }) => status !== "ok" && fix)
      .map(({ id, status }) => `${id.replace("openshell:", "")} ${status}`);
  }
  const cluster = { "gateway info": edited("info", "docker", "kubernetes") };
  expect(await faults({})).toEqual([]);
  expect(await faults({ "--version": { stdout: "openshell 0.0.9" } })).toEqual(["cli fail"]);
  expect(await faults({ status: "status-down" })).toEqual(["gateway fail"]);
  expect(await faults(NEWER)).toEqual(["versions warn"]);
  expect(await faults(cluster)).toEqual(["driver warn"]);
  expect(await faults(cluster, 6, WITH_PROVIDER)).toEqual(["driver warn", "keys fail"]);
  expect(await faults({}, 0)).toEqual(["landlock fail"]);
  expect(await faults({}, 2)).toEqual([]);
  expect(await faults(NEWER, 2)).toEqual(["versions warn", "landlock fail"]);
  expect(await checkOpenShell(contextOf({ runtime: "docker" }))).toMatchObject([
    { id: "openshell", status: "ok" },
  ]);
});
