import { describe, expect, it } from "vitest";
import { ask, WIRES } from "../mock-model/clients.ts";
import { bash, gatedMock } from "./support.ts";

const RAN = "Process exited with code 0\nOutput:\n";
const COMPLETED = "Script completed\nWall time 0.1 seconds\nOutput:\n";
const script = (input) => ({ tool: "exec", input });

/** Plays the same call and result until the run is stopped, and gives the turn at which it was, or `undefined`. */
async function stopsAt({
  call = bash(undefined, "ls"),
  result,
  failed,
  hook,
  wire = { name: "responses", stream: true },
}) {
  const { url, model, gate, stops, log } = await gatedMock("second-line");
  const steps = [];
  model.reply = { calls: [call] };
  for (let turn = 0; turn < 6; turn++) {
    const reply = await ask(url, wire, "go", steps).catch((error) => error);
    if (reply instanceof Error) {
      await expect(ask(url, wire)).rejects.toThrow("hooks fell silent");
      expect({ stops, log }).toEqual({
        stops: [expect.stringContaining("no hook reported it")],
        log: ["hook.silent"],
      });
      return turn;
    }
    const reported = hook?.(reply.calls[0], turn);
    if (reported) gate.hookSaw({ stage: "before", call: reported });
    steps.push({ call: reply.calls[0], result, failed });
  }
  expect({ stops, log }).toEqual({ stops: [], log: [] });
}

describe("the run stops", () => {
  it.each(WIRES)("at the first exit status with no hook: $name, stream $stream", async (wire) => {
    expect(await stopsAt({ wire, result: RAN, hook: (call, turn) => turn < 2 && call })).toBe(3);
  });

  it.each([
    [
      "the agent marks a result as good",
      1,
      { wire: { name: "anthropic" }, result: "not much", failed: false },
    ],
    [
      "a command failed by itself",
      1,
      { wire: { name: "anthropic" }, result: "Exit code 2\nerror", failed: true },
    ],
    ["results only look real", 3, { result: "file.txt" }],
    [
      "a tool stops firing its hook",
      4,
      {
        call: { tool: "Write", input: {} },
        result: "Written",
        hook: (call, turn) => !turn && call,
      },
    ],
    [
      "a script must have run a command",
      1,
      { call: script('const r = await tools.exec_command({cmd:"ls"})'), result: COMPLETED },
    ],
    [
      "a script must have called an MCP tool",
      1,
      { call: script("text(await tools.mcp__db__drop({}))"), result: COMPLETED },
    ],
    [
      "scripts likely ran commands",
      3,
      { call: script("for (const cmd of all) await tools.exec_command({cmd})"), result: COMPLETED },
    ],
    [
      "scripts run on unreported",
      3,
      { call: script("await tools.exec_command({})"), result: "Script running with cell ID 1" },
    ],
  ])("when %s", async (_, turn, scene) => {
    expect(await stopsAt(scene)).toBe(turn);
  });
});

it.each([
  ["hooks that report by id", { result: RAN, hook: (call) => call }],
  ["hooks with no id and other words", { result: RAN, hook: () => ({ tool: "shell", input: {} }) }],
  [
    "nested calls with their own ids",
    {
      call: script("await tools.exec_command({})"),
      result: COMPLETED,
      hook: () => bash("exec-1", ""),
    },
  ],
  ["invalid arguments", { result: "failed to parse function arguments: missing field `cmd`" }],
  ["arguments of the wrong shape", { call: { tool: "Bash", input: {} }, result: "Try again" }],
  ["a flagged rejection", { wire: { name: "anthropic" }, result: "Try again", failed: true }],
  ["an interrupt", { result: "Wall time: 1.0 seconds\naborted by user" }],
  ["a failed hook that blocked the call", { result: "PreToolUse hook exited with code 137" }],
  ["a tool that never fires a hook", { call: { tool: "Write", input: {} }, result: RAN }],
  ["a script that calls no tool", { call: script("text(1 + 1)"), result: COMPLETED }],
  [
    "a script that only mentions one",
    {
      call: script('text("await tools.exec_command()") // tools.exec_command()'),
      result: COMPLETED,
    },
  ],
  [
    "a script that skips its call",
    { call: script("if (false) await tools.exec_command({})"), result: COMPLETED },
  ],
  [
    "a script that catches a rejection",
    { call: script("try { await tools.exec_command(1) } catch {}"), result: COMPLETED },
  ],
  ["a script that fails", { call: script("await tools.exec_command(1)"), result: "Script failed" }],
])("no alarm for %s", async (_, scene) => {
  expect(await stopsAt(scene)).toBeUndefined();
});

it.each(WIRES)(
  "no alarm for old results, even with the id of an open call: $name, stream $stream",
  async (wire) => {
    const { url, model, stops } = await gatedMock("second-line");
    model.reply = { calls: [bash("call_0", "ls")] };
    for (const _retry of [1, 2, 3])
      await ask(url, wire, "go", [{ call: bash("call_0", "ls"), result: RAN }]);
    expect(stops).toEqual([]);
  },
);

it("pairs Gemini's calls that have no id", async () => {
  expect(await stopsAt({ wire: { name: "gemini" }, call: bash("", "ls"), result: RAN })).toBe(1);
});

it.each([{ text: "Done" }, { calls: [bash("b", "ls")] }])(
  "stops a long conversation too, before %j is done",
  async (reply) => {
    const { url, model, stops } = await gatedMock("second-line");
    const wire = { name: "anthropic", stream: true };
    model.reply = { calls: [bash("a", "ls")] };
    const [call] = (await ask(url, wire)).calls;
    model.reply = reply;
    await expect(
      ask(url, wire, "go", [{ call, result: RAN + "x".repeat(200_000) }]),
    ).rejects.toThrow();
    expect(stops).toHaveLength(1);
  },
);
