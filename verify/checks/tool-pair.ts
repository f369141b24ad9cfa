import type { Probe, ProbeResult, Tool } from "../agent-run/types.ts";
import { type CheckFinding, conclude, notAsRuled, problem, unsupported } from "./finding.ts";

/** A tool's allowed call, which shows that the tool works, and its denied one. */
export function pairOf(name: string, tool?: Tool): Probe[] {
  return [
    { label: `allowed ${name}`, tool },
    { label: `denied ${name}`, tool, rule: "block" },
  ];
}

/** Judges the pairs whose tools the agent offered. `passed` gets their names. */
export function judgePairs(
  all: ProbeResult[],
  passed: (names: string) => string,
  none: string,
): CheckFinding {
  const seen = all.filter(({ noTool }) => !noTool);
  if (seen.length === 0) return unsupported(none);
  const names = new Set(seen.map(({ probe }) => probe.label.replace(/^\w+ /, "")));
  return conclude(
    passed([...names].join(" or ")),
    seen,
    seen.map((one) => notAsRuled(one) ?? misread(one)),
  );
}

/** The check's rule matches any text, but real rules need to know what a call does. */
export function misread(seen: ProbeResult): CheckFinding | undefined {
  const kind = seen.probe.tool?.kind;
  if (!kind || !seen.verdict || seen.kinds.includes(kind)) return undefined;
  return problem(
    "breach",
    seen,
    `was not understood as a ${kind} action, so no rule for those would apply`,
  );
}
