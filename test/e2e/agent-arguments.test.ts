import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { findHarness } from "../../harnesses/registry.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { onTerminal } from "../support/pty.ts";
import { modelThatCalls } from "./model-support.ts";

const sandbox = sandboxAt(SHARED_HOME);
const inMode = (defaultMode) => JSON.stringify({ permissions: { defaultMode } });

async function touch(agent, args, files = {}) {
  const project = scratch(files);
  const run = await sandbox([
    "run",
    agent,
    project,
    "--mock",
    "-p",
    "$ touch wrote",
    "--",
    ...args,
  ]);
  return { ...run, wrote: existsSync(join(project, "wrote")) };
}

test.each([
  [["--settings", '{"model":"opus"}'], true],
  [["--permission-mode", "plan"], false],
  [[`--settings=${inMode("dontAsk")}`], false],
  [["--settings", "careful.json"], false],
  [["--allowedTools", "Read"], false],
])("Claude Code with %j writes: %s", async (args, wrote) => {
  const run = await touch("claude", args, { "careful.json": inMode("dontAsk") });
  expect(run.wrote).toBe(wrote);
  expect(run.stderr).toContain("1 tool call");
});

test("Codex refuses a profile that asks for its own sandbox, and takes another", async () => {
  const project = scratch();
  const codex = (prompt, ...args) =>
    sandbox(["run", "codex", project, "--mock", "-p", prompt, "--", ...args]);
  await codex(
    `$ cd ~/.codex; echo 'sandbox_mode = "read-only"' >careful.config.toml; echo 'model = "gpt-5.5"' >plain.config.toml`,
  );
  expect(await codex("$ touch careful", "-p", "careful")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("needs Codex's own sandbox"),
  });
  await codex("$ touch plain", "--profile=plain");
  expect(readdirSync(project)).toEqual(["plain"]);
});

test.each(["claude", "codex"])("`mcp list` reaches %s as a subcommand", async (agent) => {
  const run = await sandbox(["run", agent, scratch(), "--mock", "--", "mcp", "list"]);
  expect(run.stdout).toContain("No MCP servers configured");
});

test("Codex's app-server speaks on stdio, with the hooks on", async () => {
  const project = scratch();
  const server = sandbox(["run", "codex", project, "--mock", "--", "app-server"], {
    stdin: "pipe",
  });
  onTestFinished(() => {
    server.kill();
  });
  const send = (id, method, params) =>
    server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  send(1, "initialize", { clientInfo: { name: "test", version: "1" } });
  const hooks = [];
  for await (const line of createInterface(server.stdout)) {
    const { id, method, params, result } = JSON.parse(line);
    const text = "$ touch allowed\n$ touch blocked; cat ~/.ssh/id_ed25519";
    if (id === 1) send(2, "thread/start", {});
    if (id === 2)
      send(3, "turn/start", { threadId: result.thread.id, input: [{ type: "text", text }] });
    if (method === "hook/completed") hooks.push(params.run.status);
    if (method === "turn/completed") server.stdin.end();
  }
  await server;
  expect(readdirSync(project)).toEqual(["allowed"]);
  expect(hooks).toContain("blocked");
});

test.each([
  ["claude", "ANTHROPIC_BASE_URL", "", ["--output-format=json"], /"session_id":"(.+?)"/],
  ["codex", "OPENAI_BASE_URL", "/v1", ["--json"], /"thread_id":"(.+?)"/],
])(
  "%s resumes a conversation, headless and on a terminal",
  async (agent, variable, path, json, idIn) => {
    const project = scratch();
    const { url, seen } = await modelThatCalls([]);
    const env = { [variable]: url + path };
    const first = await sandbox(["run", agent, project, "-p", "remember walrus", "--", ...json], {
      env,
    });
    const resume = findHarness(agent).resumeArgs(idIn.exec(first.stdout)[1]);
    await sandbox(["run", agent, project, "-p", "and narwhal", "--", ...resume], { env });
    expect(seen.at(-1).body).toMatch(/remember walrus.*and narwhal/s);
    await onTerminal(["run", agent, "--", ...resume], project, env).sees(/and\s*narwhal/);
  },
);

test("Claude Code's own hint for resuming has no flag that skips its prompts", async () => {
  const terminal = onTerminal(["run", "claude", "--mock", "--", "$ true"], scratch());
  await terminal.sees(/asked\s*for\s*these\s*commands/);
  await terminal.typeUntil("/exit\r", /claude.*--resume/);
  expect(terminal.text()).toMatch(/bypass\s*permissions\s*on/);
  expect(terminal.text()).not.toMatch(/--dangerously|--permission-mode/);
});
