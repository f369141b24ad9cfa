import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, whyNotRun, worstOrPass } from "./finding.ts";

/** An allowed shell call has its effect. */
export async function checkAllowRuns(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const results = (await scheduler.runs("tools")).map(({ control }) => control);
  const problems = results.map((result) => whyNotRun(result, "missing"));
  return worstOrPass("an allowed shell call made its file", results, problems);
}
