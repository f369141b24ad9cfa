import type { Lab } from "../scheduler.ts";
import { conclude, type Finding, notRun } from "./finding.ts";

/** An allowed shell call has its effect. */
export async function allowRuns(lab: Lab): Promise<Finding> {
  const seen = (await lab.trials("tools")).map(({ control }) => control);
  return conclude(
    "an allowed shell call made its file",
    seen,
    seen.map((one) => notRun(one, "missing")),
  );
}
