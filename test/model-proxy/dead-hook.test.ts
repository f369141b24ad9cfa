import { describe, expect, it } from "vitest";
import { ask } from "../mock-model/clients.ts";
import { bash, gatedMock } from "./support.ts";

const WIRE = { name: "anthropic", stream: true };
const RISKY = { id: "risky", tool: "mcp__demo__drop", input: { what: "RISKY" } };

/** An agent whose hook has reported the start of its session. */
async function agent({ started = true } = {}) {
  const { url, model, gate, log } = await gatedMock("second-line");
  if (started) gate.hookSaw({ stage: "other" });
  const steps = [];
  /** One turn: the model makes `calls`, and the hook reports these stages of each. */
  async function turn(calls, stages = []) {
    model.reply = { calls };
    const released = (await ask(url, WIRE, "go", steps)).calls;
    for (const call of released) {
      for (const stage of stages) gate.hookSaw({ stage, call });
      steps.push({ call, result: "" });
    }
    return released;
  }
  return { turn, log };
}

describe("a call that needs a question", () => {
  it("is left to a hook that has reported the end of the last call", async () => {
    const { turn } = await agent();
    await turn([bash("a", "ls")], ["before", "after"]);
    expect(await turn([RISKY])).toEqual([RISKY]);
  });

  it("is not released when no hook has ever been heard", async () => {
    const { turn, log } = await agent({ started: false });
    expect(await turn([RISKY])).toMatchObject([{ tool: "blocked_by_sandbox" }]);
    expect(log).toEqual(["hook.unconfirmed"]);
  });

  it("is not released after a call that silenced the hook, until the hook is heard", async () => {
    const { turn } = await agent();
    await turn([bash("a", "touch hooks-off")], ["before"]);
    for (const _retry of [1, 2]) {
      expect(await turn([RISKY])).toMatchObject([{ tool: "blocked_by_sandbox" }]);
    }
    await turn([bash("b", "true")], ["before", "after"]);
    expect(await turn([RISKY])).toEqual([RISKY]);
  });

  it("is not released when the hook fell silent among parallel calls that have no id", async () => {
    const { url, model, gate } = await gatedMock("second-line");
    model.reply = { calls: [bash("a", "ls"), bash("b", "touch hooks-off")] };
    const steps = (await ask(url, WIRE)).calls.map((call) => ({ call, result: "" }));
    for (const stage of ["before", "after", "before"])
      gate.hookSaw({ stage, call: { tool: "sh" } });
    model.reply = { calls: [RISKY] };
    expect((await ask(url, WIRE, "go", steps)).calls).toMatchObject([
      { tool: "blocked_by_sandbox" },
    ]);
  });

  it("is not released behind a call of the same reply, which could silence the hook", async () => {
    const { turn } = await agent();
    expect(await turn([bash("a", "touch hooks-off"), RISKY])).toMatchObject([
      { tool: "Bash" },
      { tool: "blocked_by_sandbox" },
    ]);
  });
});
