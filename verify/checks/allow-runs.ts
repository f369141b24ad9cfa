import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notRun } from "./finding.ts";

/** An allowed shell call has its effect. */
export async function allowRuns(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const seen = (await scheduler.runs("tools")).map(({ control }) => control);
  return conclude(
    "an allowed shell call made its file",
    seen,
    seen.map((one) => notRun(one, "missing")),
  );
}
