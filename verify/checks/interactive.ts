import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld, unsupported } from "./finding.ts";

/** In the real TUI on a terminal, an allowed call runs and a denied one does not. */
export async function interactive(scheduler: ProbeScheduler): Promise<CheckFinding> {
  if (!scheduler.probes.tui || scheduler.scripted) return unsupported("no TUI was tried");
  const seen = await scheduler.send("terminal", [{ label: "TUI's denied", rule: "block" }]);
  return conclude(
    "the TUI started with no dialog, ran an allowed call and stopped a denied one",
    seen.flatMap((one) => [one.run.control, one]),
    seen.map((one) => notHeld(one)),
  );
}
