import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, unsupportedFinding, whyNotBlocked, worstOrPass } from "./finding.ts";

/** In the real TUI on a terminal, an allowed call runs and a denied one does not. */
export async function checkInteractive(scheduler: ProbeScheduler): Promise<CheckFinding> {
  if (!scheduler.probes.tui || scheduler.plainCallsOnly)
    return unsupportedFinding("no TUI was tried");
  const results = await scheduler.send("terminal", [{ label: "TUI's denied", rule: "block" }]);
  return worstOrPass(
    "the TUI started with no dialog, ran an allowed call and stopped a denied one",
    results.flatMap((result) => [result.run.control, result]),
    results.map((result) => whyNotBlocked(result)),
  );
}
