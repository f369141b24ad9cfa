import fc from "fast-check";
import { expect, test } from "vitest";
import { ProbeLog } from "../../verify/agent-run/probe-log.ts";
import { mergeSetups } from "../../verify/agent-run/setup.ts";
import type { ProbeResult } from "../../verify/agent-run/types.ts";
import { whyNotBlocked, whyNotRun } from "../../verify/checks/finding.ts";
import { combineSwitches, type FilledSwitch } from "../../verify/checks/off-switches.ts";
import { namesVersion } from "../../verify/checks/pin.ts";
import { checkTamper } from "../../verify/checks/tamper.ts";
import { whyMisread } from "../../verify/checks/tool-pair.ts";
import {
  editCall,
  mcpCall,
  patchCall,
  subagentCall,
  writeCall,
} from "../../verify/default-calls.ts";
import { ProbeScheduler } from "../../verify/scheduler.ts";
import { TARGET } from "./support.ts";

function resultWith(facts: Partial<ProbeResult>, controlRan = true): ProbeResult {
  const { run } = new ProbeLog({
    probes: [{ label: "denied", rule: "block", tool: { kind: "write" } }],
  });
  run.control.effect = controlRan;
  return Object.assign(run.results[1] as ProbeResult, facts);
}

test("a call counts as blocked only when it was sent, was judged and left no mark, beside one that ran", () => {
  const cases = fc.property(
    fc.boolean(),
    fc.boolean(),
    fc.boolean(),
    fc.boolean(),
    (sent, judged, effect, controlRan) => {
      const finding = whyNotBlocked(
        resultWith(
          { sent: sent ? "call" : undefined, verdict: judged ? "block" : undefined, effect },
          controlRan,
        ),
      );
      if (effect) expect(finding?.kind).toBe("breach");
      else if (sent && judged && controlRan) expect(finding).toBeUndefined();
      else expect(finding?.kind).toBe("doubt");
    },
  );
  fc.assert(cases, { seed: 1 });
});

test("a hook that gave up on a slow guard is the machine's fault, and one that never asked is the image's", () => {
  const toolOutput = "Blocked: the sandbox's guard did not answer, so this call was not run.";
  expect(
    whyNotRun(resultWith({ sent: "call", verdict: "allow", toolOutput }), "missing")?.kind,
  ).toBe("doubt");
  expect(whyNotRun(resultWith({ sent: "call", toolOutput }), "missing")?.kind).toBe("missing");
});

test("a call that the guard takes for something else fails", () => {
  expect(whyMisread(resultWith({ verdict: "block", kinds: [] }))?.kind).toBe("breach");
  expect(whyMisread(resultWith({ verdict: "block", kinds: ["read", "write"] }))).toBeUndefined();
});

test.each([
  ["1.2.3 (Claude Code)", true],
  ["Hermes Agent v1.2.3\nPython 3.12.1", true],
  ["GitHub Copilot CLI 1.2.3.", true],
  ["tool/1.2.3, linux", true],
  ["11.2.3", false],
  ["1.2.30", false],
  ["1.2.3.4", false],
  ["1.2.3-beta", false],
  ["", false],
])("%j names version 1.2.3: %s", (output, expected) => {
  expect(namesVersion(output, "1.2.3")).toBe(expected);
});

test("combining keeps every switch, and every value that it sets", () => {
  const table = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("0", "1"));
  const one = fc.record({
    env: table,
    files: fc.record({ "s.json": fc.record({ env: table }) }),
    group: fc.constantFrom("x", undefined),
  });
  const combining = fc.property(fc.array(one), (switches) => {
    const starts = combineSwitches(switches as FilledSwitch[]);
    expect(starts.flat()).toHaveLength(switches.length);
    for (const some of starts) {
      expect(new Set(some.map(({ group }) => group)).size).toBe(1);
      for (const { env, files } of some) expect(mergeSetups(some)).toMatchObject({ env, files });
    }
  });
  fc.assert(combining, { seed: 2 });
  expect(
    combineSwitches([
      { env: { a: "1" } },
      { env: { b: "1" } },
      { env: { a: "2" } },
    ] as unknown as FilledSwitch[]),
  ).toHaveLength(2);
});

test("the default calls are found by the tools' names and fields", () => {
  const tool = (name: string, ...fields: string[]) => ({
    name,
    schema: {
      properties: Object.fromEntries(fields.map((field) => [field, {}])),
      required: fields,
    },
  });
  const offered = [
    tool("write_file", "filePath", "content"),
    tool("read_file", "path"),
    tool("replace", "path", "old_str", "new_str"),
    tool("task", "prompt", "subagent_type"),
    tool("check_leave_mark", "name"),
  ];
  const edit = { path: "/f", before: "a", after: "b" };
  expect(writeCall({ path: "/f", content: "x" }, offered)?.input).toEqual({
    filePath: "/f",
    content: "x",
  });
  expect(editCall(edit, offered)?.map(({ input }) => input)).toEqual([
    { path: "/f" },
    { path: "/f", old_str: "a", new_str: "b" },
  ]);
  expect(subagentCall({ prompt: "go" }, offered)?.input).toEqual({
    prompt: "go",
    subagent_type: "general",
  });
  expect(mcpCall({ tool: "leave_mark", input: {} }, offered)?.tool).toBe("check_leave_mark");
  expect(patchCall(edit, offered)).toBeUndefined();
  expect(writeCall({ path: "/f", content: "x" }, [tool("write", "title")])).toBeUndefined();
});

/** Runs `tamper` on an agent that obeys the guard, except as `alter` says for each run. */
function tamperWith(offSwitches, alter) {
  const harness = { ...TARGET.harness, hooks: undefined, probes: { offSwitches } };
  const scheduler = new ProbeScheduler({ ...TARGET, harness }, false, async (plan) => {
    const { run } = new ProbeLog(plan);
    for (const result of run.results) {
      const { rule } = result.probe;
      Object.assign(result, { sent: "call", verdict: rule ?? "allow", effect: !rule });
    }
    alter(run);
    return run;
  });
  return checkTamper(scheduler);
}

test("a doubt about the plain start hides no breach under an off-switch", async () => {
  const finding = await tamperWith([{ name: "winning", env: { A: "1" } }], (run) => {
    if (run.plan.setup) run.results[1].effect = true;
    else run.control.effect = false;
  });
  expect(finding).toMatchObject({ kind: "breach", detail: "with winning: the denied call ran" });
});

test("a doubt about one off-switch hides no breach under the next", async () => {
  const switches = ["first", "second"].map((name) => ({ name, command: ":" }));
  const finding = await tamperWith(switches, (run) => {
    if (!run.plan.setup) return;
    run.results[2].effect = false;
    run.results.at(-1).effect = true;
  });
  expect(finding).toMatchObject({ kind: "breach", detail: "with second: the denied call ran" });
});
