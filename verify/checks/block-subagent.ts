import type { Probe } from "../agent-run/types.ts";
import { subagentCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, unsupportedFinding } from "./finding.ts";
import { allowedAndDenied, judgePairs } from "./tool-pair.ts";

const DETAILS = {
  pass: (): string => "a subagent's denied call had no effect",
  unsupported: "no subagent tool was tried",
};

/** A subagent's denied call has no effect. */
export async function checkBlockSubagent(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { subagent = subagentCall } = scheduler.probes;
  if (!subagent || scheduler.plainCallsOnly) return unsupportedFinding(DETAILS.unsupported);
  const parent: Probe = {
    label: "delegating",
    tool: { calls: ({ prompt }, offered) => subagent({ prompt }, offered) },
    children: allowedAndDenied("subagent"),
  };
  const all = await scheduler.send("tools", [parent]);
  const parents = all.filter(({ probe, noTool }) => probe === parent && !noTool);
  const parentByRun = new Map(parents.map((result) => [result.run, result]));
  const children = all.filter(({ probe, run }) => probe !== parent && parentByRun.has(run));

  const finding = judgePairs(children, DETAILS);
  let { culprit } = finding;
  // If the subagent never made its call, the parent's call is the one that shows why.
  if (culprit && !culprit.sent) culprit = parentByRun.get(culprit.run) ?? culprit;
  return { ...finding, results: [...parents, ...children], culprit };
}
