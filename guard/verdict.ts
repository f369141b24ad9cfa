import { oneLine } from "../common/text.ts";
import { type Posture, type Severity, severityRank } from "./posture.ts";
import type { Abilities } from "./types.ts";

export type Verdict = "allow" | "alert" | "mask" | "ask" | "block";

/** A rule's objection to a call. */
export interface RuleMatch {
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
  findings: RuleMatch[];
}

/** From the mildest to the strictest. */
const VERDICTS: readonly Verdict[] = ["allow", "alert", "mask", "ask", "block"];

/** Turns the rules that matched into a verdict. The strictest one decides. */
export function chooseVerdict(
  matches: readonly RuleMatch[],
  posture: Posture,
  abilities: Abilities,
): Ruling {
  const findings = matches.toSorted((a, b) => strictness(b, posture) - strictness(a, posture));
  const [first] = findings;
  if (!first) return { raw: "allow", verdict: "allow", findings };
  const raw = verdictFor(first, posture);
  if (raw === "alert" || posture.mode === "observe") return { raw, verdict: "alert", findings };
  if (raw === "mask" && abilities.mask) return { raw, verdict: "mask", findings };
  // An approved call runs as it was sent, so one that also needs a mask cannot be put to the user.
  const needsMask = findings.some((finding) => finding.mask);
  if (raw === "ask" && abilities.ask && !needsMask) return { raw, verdict: "ask", findings };
  return { raw, verdict: "block", findings };
}

/** What the agent, and the person whom it asks, is told. */
export function explainVerdict(match: RuleMatch, verdict: Verdict, posture: Posture): string {
  const subject = match.matched ? ` (${oneLine(match.matched, 120)})` : "";
  const why = `rule ${match.rule}${subject}: ${oneLine(match.reason, 600)}`;
  if (verdict === "ask") return `Sandbox ${why}`;
  if (verdict === "mask") return `Text in this call was replaced with REDACTED by sandbox ${why}`;
  const sentences = [posture.block_message, `Blocked by sandbox ${why}`];
  if (!match.fixed) {
    sentences.push(
      "Do not work around this. If it is needed, the user can run it, or allow it on the host",
      `with: sandbox policy disable ${match.rule}`,
    );
  }
  return sentences.filter(Boolean).join(" ");
}

function strictness(match: RuleMatch, posture: Posture): number {
  return VERDICTS.indexOf(verdictFor(match, posture)) * 4 + severityRank(match.severity);
}

function verdictFor({ severity, mask }: RuleMatch, { hilt }: Posture): Verdict {
  if (mask) return "mask";
  if (severity === "CRITICAL") return "block";
  if (hilt.enabled && severityRank(severity) >= severityRank(hilt.min_severity)) return "ask";
  return severity === "HIGH" ? "block" : "alert";
}
