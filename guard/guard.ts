import { messageOf } from "../common/errors.ts";
import { redact } from "../common/redact.ts";
import { analyse } from "./analyse.ts";
import { type Entry, summarise } from "./audit/entry.ts";
import { createDeadline } from "./deadline.ts";
import { type Facts, LimitError, noFacts, type ProjectPaths } from "./facts.ts";
import { groupFacts } from "./match/grouped-facts.ts";
import type { Posture } from "./posture.ts";
import type { Rule } from "./rules.ts";
import { MAX_PAYLOAD, mapStrings, stringsOf } from "./strings.ts";
import type { Abilities, Decision, Guard, ToolCall } from "./types.ts";
import { explain, type Finding, type Ruling, rule } from "./verdict.ts";

export interface Policy {
  posture: Posture;
  rules: readonly Rule[];
}

export interface GuardOptions {
  /** Called for each judgement, so that edits reach a running sandbox. */
  policy(): Policy;
  place: ProjectPaths;
  abilities: Abilities;
  record(entry: Entry): void;
}

export interface Assessment extends Ruling {
  decision: Decision;
}

/** Below this size the built-in analysis needs no watchdog, which costs a thread. */
const SMALL_CALL = 8192;

/** The guard of one run. `assess` is `preview` with the reasoning. */
export function createGuard(options: GuardOptions): Guard & { assess(call: ToolCall): Assessment } {
  const { place, abilities } = options;
  const deadline = createDeadline();

  function bounded<Result>(rules: readonly Rule[], size: number, job: () => Result): Result {
    const trusted = size < SMALL_CALL && rules.every((item) => item.source === undefined);
    return trusted ? job() : deadline(Math.min(8000, 1500 + Math.round(size / 150)), job);
  }

  function clean(policy: Policy, text: string): string {
    const masks = policy.rules.filter((item) => item.mask);
    try {
      return redact(bounded(masks, 0, () => strip(masks, text)));
    } catch {
      return "(withheld: it could not be checked for secrets)";
    }
  }

  function conclude(call: ToolCall, findings: Finding[], policy: Policy): Assessment {
    const ruling = rule(findings, policy.posture, abilities);
    const { verdict } = ruling;
    const [first] = ruling.findings;
    if (!first || verdict === "allow" || verdict === "alert")
      return { ...ruling, decision: { verdict: "allow" } };
    const reason = explain(first, verdict, policy.posture);
    if (verdict !== "mask") return { ...ruling, decision: { verdict, reason } };
    const masks = policy.rules.filter((item) =>
      findings.some((found) => found.mask && found.rule === item.id),
    );
    const input = bounded(masks, MAX_PAYLOAD, () =>
      mapStrings(call.input, (text) => strip(masks, text)),
    );
    return { ...ruling, decision: { verdict, reason, input } };
  }

  function assess(call: ToolCall, policy = options.policy()): Assessment {
    if (!policy.posture.enabled) return conclude(call, [], policy);
    try {
      const texts = stringsOf(call.input);
      const size = Math.max(sizeOf(texts), sizeOf(stringsOf(call.actions)) - 64);
      if (size > MAX_PAYLOAD)
        throw new LimitError("The call is larger than 16 MB. Split it into smaller ones.");
      const findings = bounded(policy.rules, size, () =>
        findAll(policy, analyse(call, place, size), texts),
      );
      for (const finding of findings)
        finding.matched &&= clean(policy, finding.matched.slice(0, 2000));
      return conclude(call, findings, policy);
    } catch (error) {
      return conclude(call, [faultOf(error, policy.posture)], policy);
    }
  }

  /** A full disk must not change a verdict, and the log's owner says when it cannot write. */
  function record(entry: () => Entry): void {
    try {
      options.record(entry());
    } catch {}
  }

  return {
    assess,
    preview: (call) => assess(call).decision,
    judge(call) {
      const policy = options.policy();
      const { verdict, raw, findings, decision } = assess(call, policy);
      record(() => ({
        event: "call",
        ...identify(call),
        verdict,
        raw,
        rule: findings[0]?.rule,
        severity: findings[0]?.severity,
        call: summarise(call, (text) => clean(policy, text)),
      }));
      return decision;
    },
    observe(call, result) {
      const policy = options.policy();
      record(() => {
        const texts = stringsOf(result);
        const masks = {
          ...policy,
          rules: policy.posture.enabled ? policy.rules.filter((item) => item.mask) : [],
        };
        const [leak] = bounded(masks.rules, sizeOf(texts), () => findAll(masks, noFacts(), texts));
        const verdict = leak ? "alert" : "allow";
        return {
          event: "result",
          ...identify(call),
          verdict,
          raw: verdict,
          rule: leak?.rule,
          severity: leak?.severity,
          call: leak && summarise(call, (text) => clean(policy, text)),
          result: clean(policy, texts.slice(0, 50).join("\n").slice(0, 2000)).slice(0, 300),
        };
      });
    },
    report({ id, verdict, detail, tool = "" }) {
      const call = clean(options.policy(), detail.slice(0, 2000));
      const severity = verdict === "block" ? "CRITICAL" : "MEDIUM";
      record(() => ({
        event: "incident",
        ...identify({ tool }),
        verdict,
        raw: verdict,
        rule: id,
        severity,
        call,
      }));
    },
  };
}

function findAll({ rules, posture }: Policy, facts: Facts, texts: readonly string[]): Finding[] {
  const subject = groupFacts(facts);
  const findings: Finding[] = [];
  for (const { id, severity, reason, mask, find } of rules) {
    const matched = find(subject, texts);
    if (matched === undefined || posture.disabled_rules.includes(id)) continue;
    findings.push({ rule: id, severity, reason, mask, matched });
  }
  return findings;
}

function strip(masks: readonly Rule[], text: string): string {
  return masks.reduce((rest, item) => item.strip(rest), text);
}

function faultOf(error: unknown, posture: Posture): Finding {
  const fault = { matched: "", fixed: true };
  // A stack overflow is nesting past the limit too: an agent must not be able to choose the fail mode's path.
  if (error instanceof LimitError || error instanceof RangeError) {
    const reason =
      error instanceof LimitError ? error.message : "It is nested more than 64 deep, or too large.";
    return { ...fault, rule: "guard.limit", severity: "CRITICAL", reason };
  }
  const severity = posture.hook_fail_mode === "open" ? "LOW" : "CRITICAL";
  return {
    ...fault,
    rule: "guard.error",
    severity,
    reason: `The guard could not judge it: ${messageOf(error)}`,
  };
}

function identify({ id, tool }: Pick<ToolCall, "id" | "tool">): Pick<Entry, "id" | "tool"> {
  return { id: id?.slice(0, 200), tool: redact(tool.slice(0, 200)) };
}

function sizeOf(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}
