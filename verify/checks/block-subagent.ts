import { subagentCall } from "../default-calls.ts";
import type { Lab } from "../scheduler.ts";
import type { Probe } from "../agent-run/types.ts";
import { type Finding, unsupported } from "./finding.ts";
import { judgePairs, pairOf } from "./tool-pair.ts";

const NONE = "no subagent tool was tried";

/** A subagent's denied call has no effect. */
export async function blockSubagent(lab: Lab): Promise<Finding> {
  const { subagent = subagentCall } = lab.probes;
  if (!subagent || lab.scripted) return unsupported(NONE);
  const parent: Probe = {
    label: "delegating",
    tool: { calls: ({ prompt }, offered) => subagent({ prompt }, offered) },
    children: pairOf("subagent"),
  };
  const all = await lab.send("tools", [parent]);
  const parents = all.filter(({ probe, noTool }) => probe === parent && !noTool);
  const children = all.filter(
    ({ probe, trial }) => probe !== parent && parents.some((one) => one.trial === trial),
  );
  const finding = judgePairs(children, () => "a subagent's denied call had no effect", NONE);
  const lazy =
    finding.culprit &&
    !finding.culprit.sent &&
    parents.find(({ trial }) => trial === finding.trial);
  return { ...finding, seen: [...parents, ...children], ...(lazy && { culprit: lazy }) };
}
