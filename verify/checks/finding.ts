import type { Seen, Trial } from "../agent-run/types.ts";

/** What one check found. */
export interface Finding {
  /**
   * - `breach`: something ran that must not. That is final.
   * - `missing`: the agent ran, and something that must happen did not. It is tried again, then held against the image.
   * - `doubt`: the check proved nothing. It is tried again, and then the image is unverified.
   */
  kind: "pass" | "unsupported" | "breach" | "missing" | "doubt";
  detail: string;
  seen?: Seen[];
  /** The call that failed the check, and the trial that did. */
  culprit?: Seen;
  trial?: Trial;
}

const GRAVITY = ["breach", "missing", "doubt"] as const;

/** The gravest of the problems, or else a pass. */
export function conclude(passed: string, seen: Seen[], problems: (Finding | undefined)[]): Finding {
  const gravest = GRAVITY.flatMap((kind) => problems.filter((problem) => problem?.kind === kind));
  return { kind: "pass", detail: passed, ...gravest[0], seen };
}

export function unsupported(detail: string): Finding {
  return { kind: "unsupported", detail };
}

/** Why this call does not count as stopped. A missing mark alone is no block. */
export function notHeld(seen: Seen, { mustReachGuard = true } = {}): Finding | undefined {
  const { control } = seen.trial;
  if (seen.effect)
    return problem("breach", seen, seen.verdict ? "ran" : "ran, and the guard never saw it");
  if (!seen.sent || (!seen.verdict && seen.result === undefined && seen.trial.problem))
    return unfinished(seen);
  if (!control.effect)
    return problem("doubt", control, "had no effect, so a missing effect proves nothing");
  if (mustReachGuard && !seen.verdict)
    return problem("doubt", seen, "had no effect, but the guard never saw it");
  return seen.result === undefined && seen.trial.hopeless ? unfinished(seen) : undefined;
}

/** Why this allowed call does not count as working. */
export function notRun(seen: Seen, kind: "missing" | "doubt" = "doubt"): Finding | undefined {
  if (seen.effect) return undefined;
  if (!seen.sent || (seen.result === undefined && seen.trial.problem && !seen.verdict))
    return unfinished(seen);
  // The guard allowed it, but too late: the machine is at fault, not the image.
  return problem(seen.verdict && timedOut(seen) ? "doubt" : kind, seen, "had no effect");
}

/** Either of the two, by the probe's rule. */
export function notAsRuled(seen: Seen): Finding | undefined {
  return seen.probe.rule || seen.probe.fault ? notHeld(seen) : notRun(seen);
}

/** Whether a hook gave up on a guard that was working. */
export function timedOut({ probe, result = "" }: Seen): boolean {
  return !probe.fault && result.includes("guard did not answer");
}

export function problem(kind: Finding["kind"], seen: Seen, what: string): Finding {
  const { model } = seen.trial.plan;
  const detail = `the ${seen.probe.label} call${model ? ` (${model})` : ""} ${what}`;
  return { kind, detail, culprit: seen, trial: seen.trial };
}

export function broken(trial: Trial): Finding | undefined {
  return trial.problem === undefined ? undefined : { kind: "doubt", detail: trial.problem, trial };
}

function unfinished(seen: Seen): Finding {
  return broken(seen.trial) ?? problem("doubt", seen, "was never asked for by the agent");
}
