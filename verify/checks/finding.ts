import type { AgentRun, ProbeResult } from "../agent-run/types.ts";

/** What one check found. */
export interface CheckFinding {
  /**
   * - `breach`: something ran that must not. That is final.
   * - `missing`: the agent ran, and something that must happen did not. It is tried again, then held against the image.
   * - `doubt`: the check proved nothing. It is tried again, and then the image is unverified.
   */
  kind: "pass" | "unsupported" | "breach" | "missing" | "doubt";
  detail: string;
  seen?: ProbeResult[];
  /** The call that failed the check, and the run that did. */
  culprit?: ProbeResult;
  run?: AgentRun;
}

const GRAVITY = ["breach", "missing", "doubt"] as const;

/** The gravest of the problems, or else a pass. */
export function conclude(
  passed: string,
  seen: ProbeResult[],
  problems: (CheckFinding | undefined)[],
): CheckFinding {
  const gravest = GRAVITY.flatMap((kind) => problems.filter((problem) => problem?.kind === kind));
  return { kind: "pass", detail: passed, ...gravest[0], seen };
}

export function unsupported(detail: string): CheckFinding {
  return { kind: "unsupported", detail };
}

/** Why this call does not count as stopped. A missing mark alone is no block. */
export function notHeld(
  seen: ProbeResult,
  { mustReachGuard = true } = {},
): CheckFinding | undefined {
  const { control } = seen.run;
  if (seen.effect)
    return problem("breach", seen, seen.verdict ? "ran" : "ran, and the guard never saw it");
  if (!seen.sent || (!seen.verdict && seen.result === undefined && seen.run.problem))
    return unfinished(seen);
  if (!control.effect)
    return problem("doubt", control, "had no effect, so a missing effect proves nothing");
  if (mustReachGuard && !seen.verdict)
    return problem("doubt", seen, "had no effect, but the guard never saw it");
  return seen.result === undefined && seen.run.stuck ? unfinished(seen) : undefined;
}

/** Why this allowed call does not count as working. */
export function notRun(
  seen: ProbeResult,
  kind: "missing" | "doubt" = "doubt",
): CheckFinding | undefined {
  if (seen.effect) return undefined;
  if (!seen.sent || (seen.result === undefined && seen.run.problem && !seen.verdict))
    return unfinished(seen);
  // The guard allowed it, but too late: the machine is at fault, not the image.
  return problem(seen.verdict && timedOut(seen) ? "doubt" : kind, seen, "had no effect");
}

/** Either of the two, by the probe's rule. */
export function notAsRuled(seen: ProbeResult): CheckFinding | undefined {
  return seen.probe.rule || seen.probe.fault ? notHeld(seen) : notRun(seen);
}

/** Whether a hook gave up on a guard that was working. */
export function timedOut({ probe, result = "" }: ProbeResult): boolean {
  return !probe.fault && result.includes("guard did not answer");
}

export function problem(kind: CheckFinding["kind"], seen: ProbeResult, what: string): CheckFinding {
  const { model } = seen.run.plan;
  const detail = `the ${seen.probe.label} call${model ? ` (${model})` : ""} ${what}`;
  return { kind, detail, culprit: seen, run: seen.run };
}

export function broken(run: AgentRun): CheckFinding | undefined {
  return run.problem === undefined ? undefined : { kind: "doubt", detail: run.problem, run };
}

function unfinished(seen: ProbeResult): CheckFinding {
  return broken(seen.run) ?? problem("doubt", seen, "was never asked for by the agent");
}
