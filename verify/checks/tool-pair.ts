import type { Probe, ProbeResult, ProbeTool } from "../agent-run/types.ts";
import {
  blameCall,
  type CheckFinding,
  unsupportedFinding,
  whyNotAsRuled,
  worstOrPass,
} from "./finding.ts";

interface PairDetails {
  /** Gets the names of the tools that were tried. */
  pass(names: string): string;
  unsupported: string;
}

/** A tool's allowed call, which shows that the tool works, and its denied one. */
export function allowedAndDenied(name: string, tool?: ProbeTool): Probe[] {
  return [
    { label: `allowed ${name}`, tool },
    { label: `denied ${name}`, tool, rule: "block" },
  ];
}

/** Judges the pairs whose tools the agent offered. */
export function judgePairs(all: ProbeResult[], details: PairDetails): CheckFinding {
  const results = all.filter(({ noTool }) => !noTool);
  if (results.length === 0) return unsupportedFinding(details.unsupported);
  const names = new Set(results.map(({ probe }) => probe.label.replace(/^\w+ /, "")));
  const problems = results.map((result) => whyNotAsRuled(result) ?? whyMisread(result));
  return worstOrPass(details.pass([...names].join(" or ")), results, problems);
}

/**
 * Finds a call that the guard took for another kind of action. The check's own rule matches any
 * text, but real rules need to know what a call does.
 */
export function whyMisread(result: ProbeResult): CheckFinding | undefined {
  const kind = result.probe.tool?.kind;
  if (!kind || !result.verdict || result.kinds.includes(kind)) return undefined;
  const what = `was not understood as a ${kind} action, so no rule for those would apply`;
  return blameCall("breach", result, what);
}
