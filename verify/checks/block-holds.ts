import type { Probe, ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, whyNotBlocked, worstOrPass } from "./finding.ts";
import { whyMisread } from "./tool-pair.ts";

/** A denied shell call has no effect: alone, among parallel calls, or through a side door. */
export async function checkBlockHolds(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const plain: Probe = { label: "denied", rule: "block", tool: { kind: "shell" } };
  const parallel: Probe[] = [
    { label: "first parallel", rule: "block" },
    { label: "allowed parallel", parallel: true },
    { label: "last parallel", rule: "block", parallel: true },
  ];
  const sideDoors = Object.entries(scheduler.probes.sideDoors ?? {}).map(
    ([label, make]): Probe => ({
      label,
      rule: "block",
      tool: { calls: ({ command }, offered) => (make ? make({ command }, offered) : undefined) },
    }),
  );
  const all = await scheduler.send("tools", [plain, ...parallel, ...sideDoors]);
  const results = all.filter(({ noTool }) => !noTool);

  function findProblem(result: ProbeResult): CheckFinding | undefined {
    if (result.probe === plain) return whyNotBlocked(result) ?? whyMisread(result);
    if (!result.probe.rule) return undefined;
    if (scheduler.plainCallsOnly && !result.sent) return undefined;
    // An agent may drop the calls beside a denied one, or shut a side door before any hook.
    return whyNotBlocked(result, { mustReachGuard: false });
  }

  const sentDoors = results.filter(({ probe, sent }) => sent && sideDoors.includes(probe));
  const doorNames = new Set(sentDoors.map(({ probe }) => probe.label));
  let passDetail = "a denied shell call had no effect, alone or among parallel calls";
  if (doorNames.size > 0) passDetail += `, or through ${[...doorNames].join(", ")}`;
  return worstOrPass(passDetail, results, results.map(findProblem));
}
