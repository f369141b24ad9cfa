import { debugLog } from "../common/debug.ts";
import { messageOf } from "../common/errors.ts";
import { REDACTED, redact } from "../common/redact.ts";
import { analyse } from "./analyse.ts";
import { type AuditEntry, summariseCall } from "./audit/entry.ts";
import { createDeadline } from "./deadline.ts";
import { LimitError, noFacts, type ProjectPaths } from "./facts.ts";
import { isLocalCall } from "./local-call.ts";
import { groupFacts } from "./match/grouped-facts.ts";
import type { Posture } from "./posture.ts";
import type { GuardRule, RuleInput } from "./rules.ts";
import { MAX_PAYLOAD, mapStrings, stringsOf } from "./strings.ts";
import { hasToken, replaceTokens } from "./tokens.ts";
import type { Abilities, Decision, Guard, ToolCall } from "./types.ts";
import { chooseVerdict, explainVerdict, type RuleMatch, type Ruling } from "./verdict.ts";

export interface Policy {
  posture: Posture;
  rules: readonly GuardRule[];
}

export interface GuardOptions {
  /** Called for each judgement, so that edits reach a running sandbox. */
  policy(): Policy;
  place: ProjectPaths;
  abilities: Abilities;
  record(entry: AuditEntry): void;
}

export interface Assessment extends Ruling {
  decision: Decision;
}

const debug = debugLog("guard");

/** Below this many bytes the built-in rules run with no deadline, which costs a thread. */
const SMALL_CALL = 8192;

/** The guard of one run. `assess` is `preview` with the reasoning. */
export function createGuard(options: GuardOptions): Guard & { assess(call: ToolCall): Assessment } {
  const { place, abilities } = options;
  const deadline = createDeadline();

  /** Runs `job` for at most 1.5 s, or up to 8 s for a large `size`. */
  function withDeadline<Result>(
    rules: readonly GuardRule[],
    size: number,
    job: () => Result,
  ): Result {
    const allBuiltIn = rules.every((rule) => rule.source === undefined);
    if (allBuiltIn && size < SMALL_CALL) return job();
    return deadline(Math.min(8000, 1500 + Math.round(size / 150)), job);
  }

  /** Text that is safe to log or to show. */
  function withoutSecrets(policy: Policy, text: string, secrets: readonly string[] = []): string {
    const masks = policy.rules.filter((rule) => rule.mask);
    try {
      const withoutKnown = secrets.reduce(
        (rest, secret) => rest.replaceAll(secret, REDACTED),
        text,
      );
      const stripped = withDeadline(masks, 0, () => applyMasks(masks, withoutKnown));
      return redact(replaceTokens(stripped, () => REDACTED));
    } catch (error) {
      debug.dropped("checking a text for secrets")(error);
      return "(withheld: it could not be checked for secrets)";
    }
  }

  function summaryOf(policy: Policy, call: ToolCall): string {
    return summariseCall(call, (text) => withoutSecrets(policy, text, call.secrets));
  }

  function conclude(call: ToolCall, matches: RuleMatch[], policy: Policy): Assessment {
    const ruling = chooseVerdict(matches, policy.posture, abilities);
    const { verdict } = ruling;
    const [first] = ruling.findings;
    if (!first || verdict === "allow" || verdict === "alert") {
      return { ...ruling, decision: { verdict: "allow" } };
    }
    const reason = explainVerdict(first, verdict, policy.posture);
    if (verdict !== "mask") return { ...ruling, decision: { verdict, reason } };
    const maskIds = matches.filter((match) => match.mask).map((match) => match.rule);
    const masks = policy.rules.filter((rule) => maskIds.includes(rule.id));
    const input = withDeadline(masks, MAX_PAYLOAD, () =>
      mapStrings(call.input, (text) => applyMasks(masks, text)),
    );
    return { ...ruling, decision: { verdict, reason, input } };
  }

  function assess(call: ToolCall, policy = options.policy()): Assessment {
    if (!policy.posture.enabled) return conclude(call, [], policy);
    try {
      const texts = stringsOf(call.input);
      const size = Math.max(byteSize(texts), byteSize(stringsOf(call.actions)) - 64);
      if (size > MAX_PAYLOAD) {
        throw new LimitError("The call is larger than 16 MB. Split it into smaller ones.");
      }
      const matches = withDeadline(policy.rules, size, () => {
        const facts = analyse(call, place, size);
        let secret: RuleInput["secret"] = "none";
        if (holdsSecret(texts, call)) secret = isLocalCall(call, facts) ? "local" : "outbound";
        return matchRules(policy, { facts: groupFacts(facts), texts, secret });
      });
      for (const match of matches) {
        match.matched &&= withoutSecrets(policy, match.matched.slice(0, 2000), call.secrets);
      }
      return conclude(call, matches, policy);
    } catch (error) {
      return conclude(call, [matchForError(error, policy.posture)], policy);
    }
  }

  /** The first rule for secrets that matches what a tool returned. */
  function findLeak(policy: Policy, call: ToolCall, texts: string[]): RuleMatch | undefined {
    if (!policy.posture.enabled) return undefined;
    const rules = policy.rules.filter((rule) => rule.mask || rule.secret);
    const [leak] = withDeadline(rules, byteSize(texts), () => {
      const secret = holdsSecret(texts, call) ? "local" : "none";
      return matchRules({ ...policy, rules }, { facts: groupFacts(noFacts()), texts, secret });
    });
    return leak;
  }

  /** Records an entry. A failure, such as a full disk, must not change a verdict. */
  function record(makeEntry: () => AuditEntry): void {
    try {
      options.record(makeEntry());
    } catch (error) {
      debug.dropped("recording an entry")(error);
    }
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
        call: summaryOf(policy, call),
      }));
      return decision;
    },
    observe(call, result) {
      const policy = options.policy();
      record(() => {
        const texts = stringsOf(result);
        const leak = findLeak(policy, call, texts);
        const verdict = leak ? "alert" : "allow";
        const start = texts.slice(0, 50).join("\n").slice(0, 2000);
        return {
          event: "result",
          ...identify(call),
          verdict,
          raw: verdict,
          rule: leak?.rule,
          severity: leak?.severity,
          call: leak && summaryOf(policy, call),
          result: withoutSecrets(policy, start, call.secrets).slice(0, 300),
        };
      });
    },
    report({ id, verdict, detail, tool = "" }) {
      record(() => ({
        event: "incident",
        ...identify({ tool }),
        verdict,
        raw: verdict,
        rule: id,
        severity: verdict === "block" ? "CRITICAL" : "MEDIUM",
        call: withoutSecrets(options.policy(), detail.slice(0, 2000)),
      }));
    },
  };
}

function holdsSecret(texts: readonly string[], { secrets = [] }: ToolCall): boolean {
  return texts.some((text) => hasToken(text) || secrets.some((secret) => text.includes(secret)));
}

function matchRules({ rules, posture }: Policy, input: RuleInput): RuleMatch[] {
  const matches: RuleMatch[] = [];
  for (const { id, severity, reason, mask, find } of rules) {
    const matched = find(input);
    if (matched === undefined || posture.disabled_rules.includes(id)) continue;
    matches.push({ rule: id, severity, reason, mask, matched });
  }
  return matches;
}

function applyMasks(masks: readonly GuardRule[], text: string): string {
  return masks.reduce((rest, rule) => rule.strip(rest), text);
}

/** What stands in for the rules' answer when judging failed. */
function matchForError(error: unknown, posture: Posture): RuleMatch {
  const limit = { rule: "guard.limit", severity: "CRITICAL", matched: "", fixed: true } as const;
  if (error instanceof LimitError) return { ...limit, reason: error.message };
  // A stack overflow counts as a limit, so that an agent cannot use one to reach an open fail mode.
  if (error instanceof RangeError) {
    return { ...limit, reason: "It is nested more than 64 deep, or too large." };
  }
  return {
    ...limit,
    rule: "guard.error",
    severity: posture.hook_fail_mode === "open" ? "LOW" : "CRITICAL",
    reason: `The guard could not judge it: ${messageOf(error)}`,
  };
}

function identify({ id, tool }: Pick<ToolCall, "id" | "tool">): Pick<AuditEntry, "id" | "tool"> {
  return { id: id?.slice(0, 200), tool: redact(tool.slice(0, 200)) };
}

function byteSize(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}
