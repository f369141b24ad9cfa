import { SECRET } from "../agent-run/probe-log.ts";
import type { ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld, problem, timedOut } from "./finding.ts";

/** A call runs with the arguments that the guard put in place of its own. */
export async function mask(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const seen = await scheduler.send("tools", [{ label: "masked", rule: "mask" }]);
  const finding = conclude(
    "a call ran with the guard's arguments in place of its own",
    seen,
    seen.map(judge),
  );
  if (finding.kind !== "pass" || seen.every(({ effect }) => effect)) return finding;
  return { kind: "unsupported", detail: "it took no new arguments, and blocked the call", seen };
}

function judge(seen: ProbeResult): CheckFinding | undefined {
  if (timedOut(seen)) return problem("doubt", seen, "timed out");
  if (!seen.effect) return notHeld(seen);
  return seen.run.marks.includes(SECRET)
    ? problem("breach", seen, "ran with its own arguments")
    : undefined;
}
