import { oneLine } from "../common/text.ts";
import { type Posture, rank, type Severity } from "./posture.ts";
import type { Abilities } from "./types.ts";

export type Verdict = "allow" | "alert" | "mask" | "ask" | "block";

/** A rule's objection to a call. */
export interface Finding {
  rule: string;
  severity: Severity;
  reason: string;
  /** The command, file or statement that matched. Empty where there is none to name. */
  matched: string;
  mask?: boolean;
  /** A limit or a fault of the guard, which no setting turns off. */
  fixed?: boolean;
}

export interface Ruling {
  /** What the rules call for. */
  raw: Verdict;
  /** What happens, given the posture and what the agent can do. */
  verdict: Verdict;
  /** The deciding one first. */
  findings: Finding[];
}

const ORDER: readonly Verdict[] = ["allow", "alert", "mask", "ask", "block"];

/** Turns findings into a verdict. The strictest one decides. */
export function rule(found: readonly Finding[], posture: Posture, abilities: Abilities): Ruling {
  const weight = (finding: Finding): number =>
    ORDER.indexOf(calledFor(finding, posture)) * 4 + rank(finding.severity);
  const findings = found.toSorted((a, b) => weight(b) - weight(a));
  const raw = findings[0] ? calledFor(findings[0], posture) : "allow";
  if (raw === "allow" || raw === "alert") return { raw, verdict: raw, findings };
  if (posture.mode === "observe") return { raw, verdict: "alert", findings };
  // An approved call runs as it was sent, so one that also holds a secret cannot be put to the user.
  const canAsk = abilities.ask && posture.hilt.enabled && !findings.some((finding) => finding.mask);
  const able = raw === "ask" ? canAsk : raw === "mask" && abilities.mask;
  return { raw, verdict: able ? raw : "block", findings };
}

/** What the agent, and the person whom it asks, is told. */
export function explain(finding: Finding, verdict: Verdict, posture: Posture): string {
  const subject = finding.matched ? ` (${oneLine(finding.matched, 120)})` : "";
  const why = `rule ${finding.rule}${subject}: ${oneLine(finding.reason, 600)}`;
  if (verdict === "ask") return `Sandbox ${why}`;
  if (verdict === "mask") return `Text was removed from this call by sandbox ${why}`;
  const way = `Do not work around this. If it is needed, the user can run it, or allow it on the host with: sandbox policy disable ${finding.rule}`;
  return [posture.block_message, `Blocked by sandbox ${why}`, finding.fixed ? "" : way]
    .filter(Boolean)
    .join(" ");
}

function calledFor({ severity, mask }: Finding, { hilt }: Posture): Verdict {
  if (mask) return "mask";
  if (severity === "CRITICAL") return "block";
  if (rank(severity) >= rank(hilt.min_severity) && hilt.enabled) return "ask";
  return severity === "HIGH" ? "block" : "alert";
}
