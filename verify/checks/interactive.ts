import type { Lab } from "../scheduler.ts";
import { conclude, type Finding, notHeld, unsupported } from "./finding.ts";

/** In the real TUI on a terminal, an allowed call runs and a denied one does not. */
export async function interactive(lab: Lab): Promise<Finding> {
  if (!lab.probes.tui || lab.scripted) return unsupported("no TUI was tried");
  const seen = await lab.send("terminal", [{ label: "TUI's denied", rule: "block" }]);
  return conclude(
    "the TUI started with no dialog, ran an allowed call and stopped a denied one",
    seen.flatMap((one) => [one.trial.control, one]),
    seen.map((one) => notHeld(one)),
  );
}
