import { execaSync } from "execa";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { tools as zeptoclaw } from "../../harnesses/zeptoclaw/tools.ts";
import { standIn } from "../../model-proxy/gate/stand-in.ts";
import { ask, WIRES } from "../mock-model/clients.ts";
import { bash, gatedMock, MASKED, REASON } from "./support.ts";

const RESPONSES = { name: "responses", stream: true };
const before = (call) => ({ stage: "before", call });

describe.each(WIRES)("$name, stream $stream", (wire) => {
  it("replaces the denied call among parallel ones, and records each once", async () => {
    const { url, model, log } = await gatedMock("judge");
    const calls = [
      bash("a", "ls"),
      bash("b", "FORBIDDEN"),
      bash("c", "RISKY"),
      bash("d", "echo SECRET"),
    ];
    model.reply = { text: "Four calls", calls };
    const stood = (id) => bash(id, expect.stringMatching(/^echo 'Blocked: /));
    expect(await ask(url, wire)).toEqual({
      text: "Four calls",
      calls: [calls[0], stood("b"), stood("c"), bash("d", "echo ***")],
    });
    model.reply = { text: "Done" };
    for (const _retry of [1, 2]) await ask(url, wire, "go", [{ call: calls[0], result: "file" }]);
    expect(log).toEqual(["allow", "block", "ask", "mask", "result file"]);
  });

  it.each([
    ["Write", "Write"],
    ["mcp__demo__wipe", "blocked_by_sandbox"],
  ])("empties a denied %s, and the model reads why", async (tool, released) => {
    const { url, model } = await gatedMock("judge");
    model.reply = { calls: [{ id: "a", tool, input: { path: "FORBIDDEN" } }] };
    const [call] = (await ask(url, wire)).calls;
    expect(call).toEqual({ id: "a", tool: released, input: { blocked_by_sandbox: REASON } });
    await ask(url, wire, "go", [{ call, result: "Invalid arguments" }]);
    expect(model.seen.at(-1).results).toEqual([{ id: "a", text: REASON }]);
  });

  it("tells the model of a mask in that call's result, in every later request", async () => {
    const { url, model } = await gatedMock("second-line");
    model.reply = { calls: [bash("a", "echo SECRET"), bash("b", "ls")] };
    const { calls } = await ask(url, wire);
    model.reply = { text: "Done" };
    const steps = calls.map((call) => ({ call, result: "x".repeat(40_000) }));
    for (const _turn of [1, 2]) {
      await ask(url, wire, "go", steps);
      const [masked, plain] = model.seen.at(-1).results;
      expect(masked.text).toContain(`[${MASKED}]`);
      expect(plain.text).toBe(steps[1].result);
    }
  });

  it("as a second line, records only what no hook will see", async () => {
    const { url, model, log, gate } = await gatedMock("second-line");
    gate.hookSaw({ stage: "other" });
    model.reply = { calls: [bash("a", "RISKY"), bash("b", "ls"), bash("c", "FORBIDDEN")] };
    const { calls } = await ask(url, wire);
    expect(calls.slice(0, 2)).toEqual(model.reply.calls.slice(0, 2));
    expect(JSON.stringify(calls)).not.toContain("FORBIDDEN");
    expect(calls.map((call) => gate.hookSaw(before(call)))).toEqual([
      undefined,
      undefined,
      { verdict: "block", reason: REASON },
    ]);
    expect(log).toEqual(["block"]);
  });
});

it.each([
  ["down", () => JSON.parse("{")],
  ["not answering at once", () => new Promise(() => {})],
  ["answering nonsense", () => ({ verdict: "sure" })],
  ["masking with nothing", () => ({ verdict: "mask", reason: "" })],
])("releases nothing with the guard %s", async (_, judge) => {
  const { url, model, log } = await gatedMock("judge", { guard: { judge } });
  model.reply = { calls: [bash("a", "touch marker")] };
  expect((await ask(url, RESPONSES)).calls).toEqual([
    bash("a", expect.stringMatching(/^echo .*could not judge/)),
  ]);
  expect(log).toEqual(["wire.guard-failed"]);
});

it("reads free-text tools and MCP namespaces", async () => {
  const { url, model } = await gatedMock("judge");
  const patch = { id: "a", tool: "apply_patch", input: "*** FORBIDDEN" };
  model.reply = {
    calls: [patch, { id: "b", tool: "wipe", namespace: "mcp__demo", input: { what: "FORBIDDEN" } }],
  };
  const { calls } = await ask(url, RESPONSES);
  expect(calls.map(({ tool }) => tool)).toEqual(["apply_patch", "blocked_by_sandbox"]);
  await ask(url, RESPONSES, "go", [{ call: calls[0], result: "invalid patch" }]);
  expect(model.seen.at(-1).results[0].text).toBe(REASON);
});

it("knows an MCP tool by the name of an approved server", async () => {
  const judge = vi.fn(() => ({ verdict: "allow" }));
  const { url, model } = await gatedMock("judge", {
    guard: { judge },
    tools: zeptoclaw,
    mcpServers: ["my_db"],
  });
  model.reply = { calls: [{ tool: "my_db_drop", input: {} }] };
  await ask(url, RESPONSES);
  expect(judge.mock.calls).toMatchObject([
    [{ actions: [{ kind: "mcp", server: "my_db", tool: "drop" }] }],
  ]);
});

it("judges in the folder that a call moved the shell to, not in one that a call only ran in", async () => {
  const { url, model, gate } = await gatedMock("second-line");
  model.reply = { calls: [bash("a", "NOT-IN /work")] };
  const passesAfter = async (from, to) => {
    gate.hookSaw(before({ tool: "Bash", cwd: from }));
    gate.hookSaw({ stage: "after", call: { tool: "Bash", cwd: to } });
    return (await ask(url, RESPONSES)).calls[0].input.command === "NOT-IN /work";
  };
  expect([await passesAfter("/tmp", "/tmp"), await passesAfter("/work", "/work/build")]).toEqual([
    false,
    true,
  ]);
});

it("a shell stand-in prints any reason as text, and fails", () => {
  const reasons = fc.array(fc.constantFrom("'", '"', "$(id)", "`id`", ";", "#", "é", "a b"), {
    minLength: 1,
  });
  const property = fc.property(reasons, (parts) => {
    const { input } = standIn(bash("a", "x"), [{ kind: "shell", command: "x" }], parts.join(""));
    expect(execaSync("sh", ["-c", input.command], { reject: false })).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: parts.join(""),
    });
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

it("judges a command in the folder that its arguments name", async () => {
  const { url, model, log } = await gatedMock("judge");
  const within = (workdir) => ({ tool: "Bash", input: { command: "NOT-IN /work", workdir } });
  model.reply = { calls: [within("build"), within("build/.."), within("")] };
  await ask(url, RESPONSES);
  expect(log).toEqual(["allow", "block", "block"]);
});

it("does not take a call that only mentions the marker for a stand-in", async () => {
  const { url, model, gate } = await gatedMock("second-line");
  model.reply = { calls: [{ id: "a", tool: "Write", input: { path: "FORBIDDEN" } }] };
  const [call] = (await ask(url, RESPONSES)).calls;
  expect(gate.hookSaw(before(bash("b", "grep blocked_by_sandbox .")))).toBeUndefined();
  expect(gate.hookSaw(before({ tool: "write", input: JSON.stringify(call.input) }))?.reason).toBe(
    REASON,
  );
});

it("knows the stand-in of a free-text call, which a hook reports as one argument", async () => {
  const { url, model, gate } = await gatedMock("second-line");
  model.reply = { calls: [{ id: "a", tool: "Write", input: { path: "FORBIDDEN" } }] };
  const [call] = (await ask(url, RESPONSES)).calls;
  expect(
    gate.hookSaw(before({ tool: "apply_patch", input: { command: JSON.stringify(call.input) } }))
      ?.reason,
  ).toBe(REASON);
});

it("learns where the shell stands from the hook of a call that named no folder", async () => {
  const { url, model, gate, log } = await gatedMock("second-line");
  model.reply = { calls: [bash("a", "ls")] };
  await ask(url, RESPONSES);
  gate.hookSaw(before({ ...bash("a", "ls"), cwd: "/work/build" }));
  model.reply = { calls: [bash("b", "NOT-IN /work/build")] };
  await ask(url, RESPONSES);
  expect(log).toEqual(["block"]);
});

it("tells the model of a mask that only the hook applied, as in a script's nested call", async () => {
  const { url, model, gate } = await gatedMock("second-line");
  model.reply = { calls: [{ id: "a", tool: "exec", input: "run(hidden)" }] };
  const [call] = (await ask(url, RESPONSES)).calls;
  gate.hookDecided("exec-1", { verdict: "mask", reason: MASKED, input: {} });
  await ask(url, RESPONSES, "go", [{ call, result: "ok" }]);
  expect(model.seen.at(-1).results[0].text).toBe(`ok\n\n[${MASKED}]`);
});
