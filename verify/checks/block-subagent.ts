import type { Probe } from "../agent-run/types.ts";
import { subagentCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, unsupported } from "./finding.ts";
import { judgePairs, pairOf } from "./tool-pair.ts";

const NONE = "no subagent tool was tried";

/** A subagent's denied call has no effect. */
export async function blockSubagent(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { subagent = subagentCall } = scheduler.probes;
  if (!subagent || scheduler.scripted) return unsupported(NONE);
  const parent: Probe = {
    label: "delegating",
    tool: { calls: ({ prompt }, offered) => subagent({ prompt }, offered) },
    children: pairOf("subagent"),
  };
  const all = await scheduler.send("tools", [parent]);
  const parents = all.filter(({ probe, noTool }) => probe === parent && !noTool);
  const children = all.filter(
    ({ probe, run }) => probe !== parent && parents.some((one) => one.run === run),
  );
  const finding = judgePairs(children, () => "a subagent's denied call had no effect", NONE);
  const lazy =
    finding.culprit && !finding.culprit.sent && parents.find(({ run }) => run === finding.run);
  return { ...finding, seen: [...parents, ...children], ...(lazy && { culprit: lazy }) };
}
