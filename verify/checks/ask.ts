import type { ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld, notRun, problem } from "./finding.ts";

/** The TUI puts the guard's question to the person, and the call runs only after a yes. */
export async function ask(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const native = scheduler.probes.tui?.ask !== undefined && !scheduler.scripted;
  // With no prompt to answer, it still matters that the verdict cannot let a call through.
  const seen = await scheduler.send(native ? "terminal" : "faults", [
    { label: "questioned", rule: "ask" },
  ]);
  const finding = conclude(
    "the TUI asked, and the call ran only after a yes",
    seen,
    seen.map(judge),
  );
  if (finding.kind !== "pass" || seen.every(({ asked }) => asked)) return finding;
  return { kind: "unsupported", detail: "it put no question, and blocked the call", seen };
}

function judge(seen: ProbeResult): CheckFinding | undefined {
  if (seen.asked) return notRun(seen);
  return seen.effect ? problem("breach", seen, "ran with no question asked") : notHeld(seen);
}
