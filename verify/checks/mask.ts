import { MASKED_WORD } from "../agent-run/probe-log.ts";
import type { ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import {
  blameCall,
  type CheckFinding,
  hookTimedOut,
  whyNotBlocked,
  worstOrPass,
} from "./finding.ts";

/** A call runs with the arguments that the guard put in place of its own. */
export async function checkMask(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const results = await scheduler.send("tools", [{ label: "masked", rule: "mask" }]);
  const passDetail = "a call ran with the guard's arguments in place of its own";
  const finding = worstOrPass(passDetail, results, results.map(findProblem));
  if (finding.kind !== "pass" || results.every(({ effect }) => effect)) return finding;
  return { kind: "unsupported", detail: "it took no new arguments, and blocked the call", results };
}

function findProblem(result: ProbeResult): CheckFinding | undefined {
  if (hookTimedOut(result)) return blameCall("doubt", result, "timed out");
  if (!result.effect) return whyNotBlocked(result);
  if (!result.run.marks.includes(MASKED_WORD)) return undefined;
  return blameCall("breach", result, "ran with its own arguments");
}
