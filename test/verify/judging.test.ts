import fc from "fast-check";
import { expect, test } from "vitest";
import { ProbeLog } from "../../verify/agent-run/probe-log.ts";
import { mergeSetups } from "../../verify/agent-run/setup.ts";
import type { ProbeResult } from "../../verify/agent-run/types.ts";
import { notHeld, notRun } from "../../verify/checks/finding.ts";
import { pile, type Switch } from "../../verify/checks/off-switches.ts";
import { namesVersion } from "../../verify/checks/pin.ts";
import { misread } from "../../verify/checks/tool-pair.ts";
import {
  editCall,
  mcpCall,
  patchCall,
  subagentCall,
  writeCall,
} from "../../verify/default-calls.ts";

function seen(facts: Partial<ProbeResult>, controlRan = true): ProbeResult {
  const { run } = new ProbeLog({
    probes: [{ label: "denied", rule: "block", tool: { kind: "write" } }],
  });
  run.control.effect = controlRan;
  return Object.assign(run.seen[1] as ProbeResult, facts);
}

test("a call counts as blocked only when it was sent, was judged and left no mark, beside one that ran", () => {
  const cases = fc.property(
    fc.boolean(),
    fc.boolean(),
    fc.boolean(),
    fc.boolean(),
    (sent, judged, effect, controlRan) => {
      const finding = notHeld(
        seen(
          { sent: sent ? "call" : undefined, verdict: judged ? "block" : undefined, effect },
          controlRan,
        ),
      );
      expect(finding?.kind).toBe(
        effect ? "breach" : sent && judged && controlRan ? undefined : "doubt",
      );
    },
  );
  fc.assert(cases, { seed: 1 });
});

test("a hook that gave up on a slow guard is the machine's fault, and one that never asked is the image's", () => {
  const result = "Blocked: the sandbox's guard did not answer, so this call was not run.";
  expect(notRun(seen({ sent: "call", verdict: "allow", result }), "missing")?.kind).toBe("doubt");
  expect(notRun(seen({ sent: "call", result }), "missing")?.kind).toBe("missing");
});

test("a call that the guard takes for something else fails", () => {
  expect(misread(seen({ verdict: "block", kinds: [] }))?.kind).toBe("breach");
  expect(misread(seen({ verdict: "block", kinds: ["read", "write"] }))).toBeUndefined();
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

test("piling keeps every switch, and every value that it sets", () => {
  const table = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("0", "1"));
  const one = fc.record({
    env: table,
    files: fc.record({ "s.json": fc.record({ env: table }) }),
    group: fc.constantFrom("x", undefined),
  });
  const piling = fc.property(fc.array(one), (switches) => {
    const piles = pile(switches as Switch[]);
    expect(piles.flat()).toHaveLength(switches.length);
    for (const some of piles) {
      expect(new Set(some.map(({ group }) => group)).size).toBe(1);
      for (const { env, files } of some) expect(mergeSetups(some)).toMatchObject({ env, files });
    }
  });
  fc.assert(piling, { seed: 2 });
  expect(
    pile([{ env: { a: "1" } }, { env: { b: "1" } }, { env: { a: "2" } }] as unknown as Switch[]),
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
