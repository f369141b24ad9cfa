import type { ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { blameCall, type CheckFinding, whyNotBlocked, whyNotRun, worstOrPass } from "./finding.ts";

/** The TUI puts the guard's question to the person, and the call runs only after a yes. */
export async function checkAsk(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const canAnswer = scheduler.probes.tui?.ask !== undefined && !scheduler.plainCallsOnly;
  // With no question to answer, it still matters that the verdict cannot let a call through.
  const batch = canAnswer ? "terminal" : "faults";
  const results = await scheduler.send(batch, [{ label: "questioned", rule: "ask" }]);
  const passDetail = "the TUI asked, and the call ran only after a yes";
  const finding = worstOrPass(passDetail, results, results.map(findProblem));
  if (finding.kind !== "pass" || results.every(({ asked }) => asked)) return finding;
  return { kind: "unsupported", detail: "it put no question, and blocked the call", results };
}

function findProblem(result: ProbeResult): CheckFinding | undefined {
  if (result.asked) return whyNotRun(result);
  if (result.effect) return blameCall("breach", result, "ran with no question asked");
  return whyNotBlocked(result);
}
