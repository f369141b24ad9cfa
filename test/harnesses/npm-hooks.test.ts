import { describe, expect, it } from "vitest";
import { findHarness } from "../../harnesses/registry.ts";
import copilot from "./captured/copilot.json" with { type: "json" };
import gemini from "./captured/gemini.json" with { type: "json" };
import opencode from "./captured/opencode.json" with { type: "json" };
import qwen from "./captured/qwen.json" with { type: "json" };

const reason = 'A "reason"';
const input = { command: "echo ***" };
const claude = (permissionDecision) => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision,
    permissionDecisionReason: reason,
  },
});

// The payloads are those that the pinned agents sent.
describe.each([
  {
    name: "copilot",
    captured: copilot,
    command: "echo MASK",
    output: "masked",
    id: undefined,
    allow: undefined,
    block: { permissionDecision: "deny", permissionDecisionReason: reason },
    ask: { permissionDecision: "ask", permissionDecisionReason: reason },
    mask: { modifiedArgs: input },
  },
  {
    name: "gemini",
    captured: gemini,
    command: "echo ok-$PWD",
    output: "ok-/sandbox/project",
    id: undefined,
    allow: {},
    block: { decision: "deny", reason },
    ask: { decision: "ask", systemMessage: reason },
    mask: { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: input } },
  },
  {
    name: "qwen",
    captured: qwen,
    command: "echo ok-$PWD",
    output: "ok-/sandbox/project",
    id: qwen.PreToolUse.tool_call_id,
    allow: {},
    block: claude("deny"),
    ask: claude("ask"),
    mask: claude("deny"),
  },
  {
    name: "opencode",
    captured: opencode,
    command: "echo MASK",
    output: "masked",
    id: opencode.before.id,
    allow: { verdict: "allow" },
    block: { verdict: "block", reason },
    ask: { verdict: "ask", reason },
    mask: { verdict: "mask", reason, input },
  },
])("$name", ({ name, captured, command, output, id, ...answers }) => {
  const { hooks, tools } = findHarness(name);
  const [before, after] = Object.entries(captured);

  it("reads a shell call and its result", () => {
    const { stage, call } = hooks.parse(...before);
    expect([stage, call.id, call.cwd]).toEqual(["before", id, "/sandbox/project"]);
    expect(tools.describe(call.tool, call.input)).toEqual([{ kind: "shell", command }]);
    const ended = hooks.parse(...after);
    expect([ended.stage, JSON.stringify(ended.result)]).toEqual([
      "after",
      expect.stringContaining(output),
    ]);
  });

  it("refuses a payload that names no tool, and passes over other events", () => {
    for (const payload of [{}, null, "text"])
      expect(() => hooks.parse(before[0], payload)).toThrow();
    expect(hooks.parse("SessionStart", {})).toEqual({ stage: "other" });
  });

  it.each([
    { verdict: "allow" },
    { verdict: "block", reason },
    { verdict: "ask", reason },
    { verdict: "mask", reason, input },
  ])("puts $verdict in the agent's words", (decision) => {
    const { exitCode, stdout } = hooks.reply(decision);
    expect([exitCode, stdout && JSON.parse(stdout)]).toEqual([0, answers[decision.verdict]]);
  });
});

it("reads Copilot's arguments as JSON text too, and leaves a patch as it is", () => {
  const inputOf = (toolArgs) =>
    findHarness("copilot").hooks.parse("preToolUse", { toolName: "t", toolArgs }).call.input;
  expect([inputOf('{"command":"ls"}'), inputOf("*** Begin Patch")]).toEqual([
    { command: "ls" },
    "*** Begin Patch",
  ]);
});
