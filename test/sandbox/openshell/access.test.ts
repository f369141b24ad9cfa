import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkOpenShell } from "../../../cli/doctor/openshell.ts";
import { configSchema } from "../../../config/schema.ts";
import { ANTHROPIC } from "../../../harnesses/shared/providers.ts";
import { resolveUpstream } from "../../../model-proxy/upstream.ts";
import { parseRule } from "../../../network/rule.ts";
import {
  chooseProviderEndpoint,
  policyEndpointsFor,
} from "../../../sandbox/backends/openshell/access.ts";
import { stageMounts } from "../../../sandbox/backends/openshell/mounts.ts";
import { edited, replayCli } from "../../runtime/openshell/support.ts";
import { sandboxAt, scratch, scratchState } from "../../support/cli.ts";

const contextOf = (config = {}, env = {}) =>
  ({ config: configSchema.parse(config), env, paths: { state: scratchState() } }) as never;
const upstreamAt = (url?: string) =>
  resolveUpstream([ANTHROPIC], { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: url });

test("the key goes to OpenShell only where the gate stays the one way to use it", () => {
  expect(chooseProviderEndpoint(contextOf(), upstreamAt(), [])).toEqual({
    host: "api.anthropic.com",
    port: 443,
    key: "k",
  });
  expect(
    chooseProviderEndpoint(contextOf(), upstreamAt(), [parseRule("*.anthropic.com")]),
  ).toBeUndefined();
  expect(chooseProviderEndpoint(contextOf(), upstreamAt("http://127.0.0.2:1"), [])).toBeUndefined();
  expect(
    chooseProviderEndpoint(contextOf({ openshell: { keys: "host" } }), upstreamAt(), []),
  ).toBeUndefined();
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
  const home = scratch({ "config.yaml": "network: { allow: [example.com] }" });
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

test("doctor names each fault with its fix", async () => {
  const faults = async (replies, kernel = { release: "6.8.0", modules: "landlock" }) =>
    (
      await checkOpenShell(
        contextOf({}, replayCli({ "sandbox create": "probe-stock", ...replies }).env),
        kernel,
      )
    )
      .filter(({ id, status, fix }) => status !== "ok" && fix && id !== "openshell:ssh")
      .map(({ id }) => id);
  expect(await faults({})).toEqual([]);
  expect(await faults({ "--version": { stdout: "openshell 0.3.0" } })).toEqual(["openshell:cli"]);
  expect(await faults({ status: "status-down" })).toEqual(["openshell:gateway"]);
  expect(await faults({ "gateway info": edited("info", "docker", "kubernetes") })).toEqual([
    "openshell:driver",
  ]);
  expect(await faults({}, { release: "5.15.0", modules: "landlock" })).toEqual([
    "openshell:landlock",
  ]);
  expect(await faults({}, { release: "6.8.0", modules: "yama" })).toEqual(["openshell:landlock"]);
  expect(await checkOpenShell(contextOf({ runtime: "docker" }))).toMatchObject([
    { id: "openshell", status: "ok" },
  ]);
});
