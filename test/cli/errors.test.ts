import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../cli/commands.ts";
import { judgeDisk } from "../../cli/doctor/host.ts";
import { sandboxAt, scratch } from "../support/cli.ts";

const withoutEngine = (files = {}) =>
  sandboxAt(scratch(files), { env: { DOCKER_HOST: "unix:///nonexistent/docker.sock" } });

test.each(Object.keys(COMMANDS))("%s has help", async (name) => {
  const result = await withoutEngine()([name, "--help"]);
  expect(result).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`Usage: sandbox ${name}`),
  });
});

test.each([
  [["frobnicate"], 2, "unknown command"],
  [["image", "build", "--frob"], 2, "unknown option"],
  [["image", "build", "codx"], 2, "Did you mean codex?"],
  [["run", "Codex@1;reboot"], 2, "is not a version of Codex"],
  [["run", "codex@1.2.3\nRUN id"], 2, "is not a version of Codex"],
  [["run", "codex", "/nonexistent"], 2, "is not a folder"],
  [["run", "claude", "--resume"], 2, "go after --"],
  [["exec", "api", "ls", "-la"], 2, "goes after --"],
  [["image", "verify", "--image", "x"], 2, "exactly one harness"],
  [["image", "rm"], 2, "Name an image"],
  [
    ["run", "shell", "--runtime", "OpenShell", "--pids", "64"],
    2,
    "--pids does not hold on OpenShell",
  ],
  [["image", "build", "CLAUDE"], 3, "unix:///nonexistent/docker.sock (absent)"],
  [["run", "shell", "--", "true"], 3, "No container engine answers"],
  [["run", "codex", "-p", "--version"], 3, "No container engine answers"],
  [["setup", "--install-engine"], 3, "change DOCKER_HOST"],
])("%j exits %i with a short error", async (args, exitCode, text) => {
  const result = await withoutEngine()(args);
  expect(result).toMatchObject({ exitCode, stdout: "", stderr: expect.stringContaining(text) });
  expect(result.stderr.split("\n").length).toBeLessThanOrEqual(2);
});

test("--debug adds the stack trace", async () => {
  expect((await withoutEngine()(["image", "list", "--debug"])).stderr).toMatch(/\n\s+at /);
});

test.each([
  ["runtime: [", "config.yaml:1: bad YAML"],
  ["guardrail:\n  connectors:\n    codx: { mode: observe }\n", "Did you mean codex?"],
])("the configuration %j is exit 2", async (text, message) => {
  const result = await withoutEngine({ "config.yaml": text })(["image", "list"]);
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
});

test("a configuration that cannot be read is exit 2, with its path", async () => {
  const result = await withoutEngine({ "config.yaml/file": "" })(["list"]);
  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("config.yaml: it is a folder"),
  });
});

test("a file in place of a state folder is named, with what to do", async () => {
  const result = await withoutEngine({ audit: "" })(["alerts"]);
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/audit'\n {2}A file stands where/),
  });
});

test("doctor reports every fault with its fix, and exits 1", async () => {
  const result = await withoutEngine({ "config.yaml": "runtim: docker\n" })(["doctor", "--json"]);
  const { ok, checks } = JSON.parse(result.stdout);
  const failed = checks.filter(({ status }) => status === "fail");
  expect([result.exitCode, ok, failed.map(({ id }) => id)]).toEqual([
    1,
    false,
    ["config", "engine"],
  ]);
  for (const { fix } of failed) expect(fix).toBeTruthy();
});

test("doctor fails a state folder that cannot be written", async () => {
  const env = {
    SANDBOX_HOME: "",
    XDG_CONFIG_HOME: scratch(),
    XDG_STATE_HOME: join(scratch({ file: "" }), "file"),
  };
  const { checks } = JSON.parse((await withoutEngine()(["doctor", "--json"], { env })).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ id: "permissions", status: "fail" }));
});

test("doctor names a key's variable, never its value", async () => {
  const { stdout } = await withoutEngine()(["doctor"], {
    env: { OPENAI_API_KEY: "made-up-secret" },
  });
  expect(stdout).toMatch(/ok +key:codex +OPENAI_API_KEY/);
  expect(stdout).toMatch(/warn +key:claudecode/);
  expect(stdout).not.toContain("made-up-secret");
});

test("doctor fails a full disk", () => {
  expect([1e8, 1e9, 1e10].map((bytes) => judgeDisk("/", bytes).status)).toEqual([
    "fail",
    "warn",
    "ok",
  ]);
});

test("render needs no engine, gives the same files twice, and spares a folder in use", async () => {
  const [first, second, used] = [scratch(), scratch(), scratch({ Dockerfile: "mine" })];
  const sandbox = withoutEngine();
  for (const out of [first, second])
    expect((await sandbox(["image", "render", "codex", "--out", out])).exitCode).toBe(0);
  expect(readFileSync(join(first, "Dockerfile"), "utf8")).toBe(
    readFileSync(join(second, "Dockerfile"), "utf8"),
  );
  expect(existsSync(join(first, "rootfs/etc/codex/requirements.toml"))).toBe(true);
  for (const out of [used, join(used, "Dockerfile")])
    expect((await sandbox(["image", "render", "codex", "--out", out])).exitCode).toBe(2);
  expect(readFileSync(join(used, "Dockerfile"), "utf8")).toBe("mine");
});
