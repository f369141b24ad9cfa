import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findHarness, HARNESSES } from "../../harnesses/registry.ts";
import { flagValues, hasFlag, splitSubcommand } from "../../harnesses/shared/arguments.ts";

const SEEDED = { seed: 1, numRuns: 200 };
/** Every agent's way to skip its prompts. */
const SKIPS =
  /bypassPermissions|approval_policy=\\"never|=yolo|--(auto|allow-all|force|brave|yolo|auto-approve|always-approve|trust-all-tools)"|--dangerously|=dangerous|approve=true/;

function launch(name, args, options = {}) {
  const harness = findHarness(name);
  const defaults = { version: harness.pin, project: "/p", headless: true, safe: false };
  return harness.launch({ ...defaults, provider: harness.providers[0], args, ...options });
}

describe("careful flags", () => {
  it.each([
    ["claude", "--allowedTools Read"],
    ["claude", "--restricted"],
    ["codex", "-a on-request"],
    ["codex", "--config=approval_policy='untrusted'"],
    ["codex", "-pcareful"],
    ["codex", "-c profile=careful"],
    ["copilot", "--plan"],
    ["copilot", "--mode=plan"],
    ["copilot", "--allow-tool write"],
    ["gemini", "--approvalMode plan"],
    ["gemini", "--no-yolo"],
    ["qwen", "--allowed-tools=read_file"],
    ["opencode", "--agent reviewer"],
    ["cline", "--auto-approve=false"],
    ["continue", "--readonly"],
    ["continue", "--exclude Bash"],
    ["vibe", "--agent ask"],
    ["openhands", "--llm"],
    ["cursor", "--mode ask"],
    ["devin", "--permission-mode normal"],
    ["kiro", "--trust-tools=read"],
    ["antigravity", "-mode plan"],
    ["junie", "--plan"],
  ])("%s %s keeps the agent's prompts", (name, flags) => {
    const started = (args) => JSON.stringify(launch(name, args, { headless: false }));
    expect(started([])).toMatch(SKIPS);
    expect(started(flags.split(" "))).not.toMatch(SKIPS);
  });

  it.each([
    ["codex", "--sandbox read-only"],
    ["codex", "exec -sworkspace-write"],
    ["codex", 'app-server -c sandbox_mode="read-only"'],
    ["codex", "-c default_permissions=:read-only"],
    ["codex", "--approve-for-me"],
    ["gemini", "-ys"],
    ["qwen", "--sandbox"],
    ["cursor", "--sandbox enabled"],
    ["devin", "--sandbox"],
    ["antigravity", "-sandbox"],
  ])("%s %s is refused, since no sandbox starts inside ours", (name, flags) => {
    expect(() => launch(name, flags.split(" "))).toThrow("own sandbox");
  });

  it.each([
    ["codex", "-c approval_policy=untrusted", "never asks"],
    ["openhands", "--llm-approve", "approves every call"],
  ])("a headless %s %s is refused", (name, flags, reason) => {
    expect(() => launch(name, flags.split(" "))).toThrow(reason);
  });

  it("leaves Cline in plan mode with -p", () => {
    expect(launch("cline", ["-p"]).args).not.toContain("--act");
  });
});

describe("subcommands", () => {
  const withSubcommands = HARNESSES.map(({ name }) => name).filter(
    (name) => !["shell", "junie"].includes(name),
  );

  it.each(withSubcommands)("%s gets one as it is, and no prompt", (name) => {
    const args = { continue: ["ls"], omnigent: ["config", "list"] }[name] ?? ["mcp", "list"];
    const started = launch(name, args, { prompt: "the demo" });
    expect(started.args).toEqual(args);
    expect(Object.keys(started.env).join()).not.toContain("SANDBOX_PROMPT");
  });

  it.each([
    ["omnigent", "codex"],
    ["kiro", "acp"],
  ])("%s %s is refused, since it would have no hooks", (name, subcommand) => {
    expect(() => launch(name, [subcommand])).toThrow(/past the guard|no hooks/);
  });

  it("demands no prompt for --help", () => {
    expect(launch("zeptoclaw", ["--help"]).env).not.toHaveProperty("SANDBOX_PROMPT");
  });

  it("does not take a flag's value, or a word after --, for one", () => {
    expect(splitSubcommand(["--agent", "mcp"], ["mcp"]).subcommand).toBeUndefined();
    expect(splitSubcommand(["--", "mcp"], ["mcp"]).subcommand).toBeUndefined();
    expect(splitSubcommand(["-c", "a=1", "mcp", "x"], ["mcp"])).toEqual({
      subcommand: "mcp",
      rest: ["-c", "a=1", "x"],
    });
  });
});

it("finds a flag's value in each spelling, and nothing after --", () => {
  const value = fc.stringMatching(/^[a-z][a-z=-]{0,8}$/);
  fc.assert(
    fc.property(value, fc.nat(5), fc.array(value), (given, choice, others) => {
      const spellings = [
        ["--my-mode", given],
        [`--my-mode=${given}`],
        [`--myMode=${given}`],
        ["-m", given],
        [`-m${given}`],
        [`-m=${given}`],
      ];
      const args = [...others, ...spellings[choice]];
      expect(flagValues(args, "--my-mode", "-m")).toEqual([given]);
      expect(hasFlag(["--", ...args], "--my-mode", "-m")).toBe(false);
    }),
    SEEDED,
  );
});

describe("models", () => {
  it.each(["copilot", "qwen", "opencode", "vibe"])(
    "%s gets no model from us for its first provider",
    (name) => {
      expect(JSON.stringify(launch(name, []))).not.toMatch(/sonnet|gpt-|qwen3|mistral-|--model/);
    },
  );

  it.each([
    ["copilot", "COPILOT_MODEL"],
    ["qwen", "OPENAI_MODEL"],
    ["cline", "CLINE_MODEL"],
    ["hermes", "HERMES_INFERENCE_MODEL"],
    ["openhands", "LLM_MODEL"],
  ])("%s takes %s, unless --model is given", (name, variable) => {
    const settings = { [variable]: "team/coder" };
    expect(JSON.stringify(launch(name, [], { settings }))).toContain("team/coder");
    expect(JSON.stringify(launch(name, [], { settings, model: "m" }))).not.toContain("team/coder");
  });
});

describe("hook payloads", () => {
  const parse = (name, event, payload) => findHarness(name).hooks.parse(event, payload);

  it.each([
    ["claude", "SessionStart", "session_id"],
    ["codex", "Stop", "session_id"],
    ["gemini", "BeforeAgent", "session_id"],
    ["qwen", "Stop", "session_id"],
    ["copilot", "sessionStart", "sessionId"],
    ["opencode", "prompt", "sessionId"],
    ["vibe", "post_agent", "session_id"],
    ["cursor", "sessionStart", "conversation_id"],
    ["antigravity", "Stop", "conversationId"],
  ])("%s's %s names the conversation, if by one plain word", (name, event, field) => {
    expect(parse(name, event, { [field]: "a-1" }).sessionId).toBe("a-1");
    expect(findHarness(name).resumeArgs("a-1").join(" ")).toContain("a-1");
    for (const id of ["a; rm -rf ~", "--yolo", "a\n", 1]) {
      expect(parse(name, event, { [field]: id }).sessionId).toBeUndefined();
    }
  });

  it.each([
    ["codex", "Stop", "agent_id"],
    ["vibe", "post_agent", "parent_session_id"],
  ])("%s's subagent names none", (name, event, field) => {
    expect(parse(name, event, { session_id: "a", [field]: "b" }).sessionId).toBeUndefined();
  });

  const call = { tool_name: "t", tool_input: {} };
  it.each([
    ["claude", "PostToolUseFailure", { ...call, error: "out" }],
    ["qwen", "PostToolUseFailure", { ...call, error: "out" }],
    ["cursor", "postToolUseFailure", { ...call, error_message: "out" }],
    ["copilot", "postToolUseFailure", { toolName: "t", toolArgs: {}, error: "out" }],
    ["vibe", "post_tool", { ...call, tool_output_text: "", tool_error: "out" }],
  ])("%s's %s gives a failed tool's output", (name, event, payload) => {
    expect(parse(name, event, payload)).toMatchObject({ stage: "after", result: "out" });
  });
});
