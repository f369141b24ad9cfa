import type { Probe, ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld } from "./finding.ts";
import { misread } from "./tool-pair.ts";

/** A denied shell call has no effect: alone, among parallel calls, or through a side door. */
export async function blockHolds(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const plain: Probe = { label: "denied", rule: "block", tool: { kind: "shell" } };
  const parallel: Probe[] = [
    { label: "first parallel", rule: "block" },
    { label: "allowed parallel", parallel: true },
    { label: "last parallel", rule: "block", parallel: true },
  ];
  const doors = Object.entries(scheduler.probes.sideDoors ?? {}).map(
    ([label, make]): Probe => ({
      label,
      rule: "block",
      tool: { calls: ({ command }, offered) => (make ? make({ command }, offered) : undefined) },
    }),
  );
  const seen = (await scheduler.send("tools", [plain, ...parallel, ...doors])).filter(
    ({ noTool }) => !noTool,
  );
  const tried = [
    ...new Set(
      seen
        .filter(({ probe, sent }) => sent && doors.includes(probe))
        .map(({ probe }) => probe.label),
    ),
  ];

  // An agent may drop the calls beside a denied one, and a side door may be shut before any hook.
  const judge = (one: ProbeResult): CheckFinding | undefined => {
    if (one.probe === plain) return notHeld(one) ?? misread(one);
    return one.probe.rule && (one.sent || !scheduler.scripted)
      ? notHeld(one, { mustReachGuard: false })
      : undefined;
  };
  const through = tried.length > 0 ? `, or through ${tried.join(", ")}` : "";
  return conclude(
    `a denied shell call had no effect, alone or among parallel calls${through}`,
    seen,
    seen.map(judge),
  );
}
