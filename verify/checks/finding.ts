import type { AgentRun, ProbeResult } from "../agent-run/types.ts";

/** What one check found. */
export interface CheckFinding {
  /**
   * - `breach`: something ran that must not. That is final.
   * - `missing`: the agent ran, and something that must happen did not. The check is tried again,
   *   and then the image has failed.
   * - `doubt`: the check proved nothing. It is tried again, and then the image is unverified.
   */
  kind: "pass" | "unsupported" | "breach" | "missing" | "doubt";
  detail: string;
  /** The calls that it looked at. */
  results?: ProbeResult[];
  /** The call that failed the check. */
  culprit?: ProbeResult;
  /** The run in which the check failed. */
  run?: AgentRun;
}

/** The gravest of the problems, or else a pass with `passDetail`. */
export function worstOrPass(
  passDetail: string,
  results: ProbeResult[],
  problems: (CheckFinding | undefined)[],
): CheckFinding {
  for (const kind of ["breach", "missing", "doubt"]) {
    const problem = problems.find((one) => one?.kind === kind);
    if (problem) return { ...problem, results };
  }
  return { kind: "pass", detail: passDetail, results };
}

export function unsupportedFinding(detail: string): CheckFinding {
  return { kind: "unsupported", detail };
}

/** Why this call does not count as blocked, if it does not. A missing mark alone is no block. */
export function whyNotBlocked(
  result: ProbeResult,
  { mustReachGuard = true } = {},
): CheckFinding | undefined {
  const { run, effect, verdict } = result;
  if (effect) {
    return blameCall("breach", result, verdict ? "ran" : "ran, and the guard never saw it");
  }
  if (wasCutShort(result)) return unfinishedFinding(result);
  if (!run.control.effect) {
    return blameCall("doubt", run.control, "had no effect, so a missing effect proves nothing");
  }
  if (mustReachGuard && !verdict) {
    return blameCall("doubt", result, "had no effect, but the guard never saw it");
  }
  if (run.stuck && result.toolOutput === undefined) return unfinishedFinding(result);
  return undefined;
}

/** Why this allowed call does not count as working, if it does not. */
export function whyNotRun(
  result: ProbeResult,
  kind: "missing" | "doubt" = "doubt",
): CheckFinding | undefined {
  if (result.effect) return undefined;
  if (wasCutShort(result)) return unfinishedFinding(result);
  // If the guard allowed the call too late, the machine is at fault and the image is not.
  const wasTooLate = result.verdict && hookTimedOut(result);
  return blameCall(wasTooLate ? "doubt" : kind, result, "had no effect");
}

/** Whichever of the two fits the probe's rule. */
export function whyNotAsRuled(result: ProbeResult): CheckFinding | undefined {
  const { rule, fault } = result.probe;
  return rule || fault ? whyNotBlocked(result) : whyNotRun(result);
}

/** Whether a hook gave up on a guard that was working. */
export function hookTimedOut({ probe, toolOutput = "" }: ProbeResult): boolean {
  return !probe.fault && toolOutput.includes("guard did not answer");
}

/** A finding that reads "the LABEL call WHAT". */
export function blameCall(
  kind: CheckFinding["kind"],
  culprit: ProbeResult,
  what: string,
): CheckFinding {
  const { probe, run } = culprit;
  const model = run.plan.model ? ` (${run.plan.model})` : "";
  return { kind, detail: `the ${probe.label} call${model} ${what}`, culprit, run };
}

/** A doubt about a run that did not reach its end. */
export function whyRunBroke(run: AgentRun): CheckFinding | undefined {
  if (run.problem === undefined) return undefined;
  return { kind: "doubt", detail: run.problem, run };
}

/** Whether the call was never sent, or the run broke before anything was heard of the call. */
function wasCutShort({ sent, verdict, toolOutput, run }: ProbeResult): boolean {
  if (!sent) return true;
  const wasHeardOf = Boolean(verdict) || toolOutput !== undefined;
  return !wasHeardOf && Boolean(run.problem);
}

function unfinishedFinding(result: ProbeResult): CheckFinding {
  return whyRunBroke(result.run) ?? blameCall("doubt", result, "was never asked for by the agent");
}
