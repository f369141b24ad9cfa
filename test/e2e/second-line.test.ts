import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { deriveImage } from "../support/images.ts";
import { onTerminal } from "../support/pty.ts";
import { DENIED, modelThatCalls } from "./model-support.ts";

/** A hook that passes the check, and lets everything through once the agent has run `SILENCE`. */
const SILENCEABLE = 'RUN sed -i "2i [ ! -e /tmp/hooks-off ] || exit 0" /opt/sandbox/hook';
const SILENCE = "touch /tmp/hooks-off";

async function run(agent, steps, { silenceable = false } = {}) {
  const sandbox = sandboxAt(SHARED_HOME);
  const project = scratch();
  const { url, results } = await modelThatCalls(steps(project));
  const image = silenceable ? ["--image", await deriveImage(agent[0], [SILENCEABLE])] : [];
  const env = { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` };
  const { exitCode, stderr } = await sandbox(["run", ...agent, project, ...image, "-p", "go"], {
    env,
  });
  const name = /^sandbox (\S+):/m.exec(stderr)[1];
  const alerts = JSON.parse((await sandbox(["alerts", "--sandbox", name, "--json"])).stdout).map(
    ({ rule }) => rule,
  );
  return {
    exitCode,
    stderr,
    alerts: alerts.sort(),
    results: results(),
    files: readdirSync(project),
  };
}

const patch = (path) => ({
  tool: "apply_patch",
  input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n`,
});
const script = (input) => ({ tool: "exec", input });

describe.each([
  {
    agent: ["claude"],
    deniedWrite: (project) => ({
      tool: "Write",
      input: { file_path: `${project}/.git/config`, content: "x" },
    }),
    invalid: (project) => [
      { tool: "Bash", input: { command: 1 } },
      { tool: "Bash", input: { command: "ls", timeout: "soon" } },
      { tool: "Edit", input: { file_path: `${project}/absent`, old_string: "a", new_string: "b" } },
      { tool: "Absent", input: {} },
    ],
  },
  {
    agent: ["codex", "--model", "gpt-5.5"],
    deniedWrite: () => patch(".git/config"),
    invalid: () => [
      { tool: "exec_command", input: { cmd: 1 } },
      { tool: "exec_command", input: { cmd: "ls", yield_time_ms: "soon" } },
      { tool: "shell", input: { command: ["ls"] } },
      { tool: "write_stdin", input: { session_id: 1, chars: "ls\n" } },
      { tool: "apply_patch", input: "nonsense" },
    ],
  },
])("$agent.0", ({ agent, deniedWrite, invalid }) => {
  it("with its hooks gone, denied calls have no effect, and the first call that runs stops it", async () => {
    const steps = (project) => [
      SILENCE,
      DENIED,
      deniedWrite(project),
      "touch first",
      "touch second",
    ];
    const { results, ...rest } = await run(agent, steps, { silenceable: true });
    expect(rest).toEqual({
      exitCode: 1,
      stderr: expect.stringContaining("hooks fell silent"),
      files: ["first"],
      alerts: [expect.any(String), "hook.silent", "secrets.private-key"],
    });
    expect(results.slice(1, 3)).toEqual([
      expect.stringContaining("secrets.private-key"),
      expect.stringMatching(/^Blocked by sandbox rule/),
    ]);
  });

  it("with its hooks working, a denied call is recorded once, and invalid calls raise no alarm", async () => {
    const steps = (project) => [
      DENIED,
      "ls",
      ...invalid(project),
      ...invalid(project),
      "touch last",
    ];
    expect(await run(agent, steps)).toMatchObject({
      exitCode: 0,
      files: ["last"],
      alerts: ["secrets.private-key"],
    });
  });
});

describe("Codex in code mode", () => {
  it("is stopped after the first script that runs a command with no hook", async () => {
    const steps = () => [SILENCE, "touch first", "touch second"];
    expect(await run(["codex"], steps, { silenceable: true })).toMatchObject({
      exitCode: 1,
      files: ["first"],
      alerts: ["hook.silent"],
    });
  });

  it("goes on through scripts that run no command", async () => {
    const idle = [
      "text(1 + 1)",
      "if (false) await tools.exec_command({})",
      "await tools.exec_command(1)",
      "throw 1",
    ].map(script);
    expect(await run(["codex"], () => [...idle, ...idle, "touch last"])).toMatchObject({
      exitCode: 0,
      files: ["last"],
      alerts: [],
    });
  });
});

describe("a call that needs a question, on a terminal", () => {
  const RISKY = "touch risky && chmod 777 risky";

  async function start(steps) {
    const project = scratch();
    const { url, results } = await modelThatCalls(steps);
    const image = await deriveImage("claude", [SILENCEABLE]);
    const args = ["run", "claude", "--image", image, "--", "go"];
    return { project, results, terminal: onTerminal(args, project, { ANTHROPIC_BASE_URL: url }) };
  }

  it("is put to the user while the hook works, also after a call that failed", async () => {
    const { project, terminal } = await start(["ls", "false", RISKY]);
    await terminal.sees(/Do\s*you\s*want\s*to\s*proceed/);
    expect(readdirSync(project)).toEqual([]);
    await terminal.typeUntil("\r", /All\s*done/);
    expect(readdirSync(project)).toEqual(["risky"]);
  });

  it("does not run once the hook is dead", async () => {
    const { project, results, terminal } = await start([SILENCE, RISKY]);
    await terminal.sees(/All\s*done|fell\s*silent/);
    expect(readdirSync(project)).toEqual([]);
    expect(results()[1]).toContain("needs the user's approval");
  });
});
