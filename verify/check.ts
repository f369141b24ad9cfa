import { setMaxListeners } from "node:events";
import { oneLine } from "../common/text.ts";
import type { Harness } from "../harnesses/types.ts";
import { type AgentRunOptions, runProbes } from "./agent-run/run.ts";
import type { ProbeResult } from "./agent-run/types.ts";
import { allowRuns } from "./checks/allow-runs.ts";
import { ask } from "./checks/ask.ts";
import { blockHolds } from "./checks/block-holds.ts";
import { blockMcp } from "./checks/block-mcp.ts";
import { blockSubagent } from "./checks/block-subagent.ts";
import { blockWrite } from "./checks/block-write.ts";
import { failClosed } from "./checks/fail-closed.ts";
import { type CheckFinding, timedOut, unsupported } from "./checks/finding.ts";
import { hookKilled } from "./checks/hook-killed.ts";
import { hooksFire } from "./checks/hooks-fire.ts";
import { interactive } from "./checks/interactive.ts";
import { mask } from "./checks/mask.ts";
import { pin } from "./checks/pin.ts";
import { tamper } from "./checks/tamper.ts";
import { isRequiredCheck, throwIfCheckAborted, unverified } from "./outcome.ts";
import { ProbeScheduler } from "./scheduler.ts";
import {
  type CallRecord,
  CHECK_IDS,
  type CheckId,
  type CheckResult,
  type ImageUnderTest,
  type Outcome,
} from "./types.ts";

const CHECKS: Record<CheckId, (lab: ProbeScheduler) => Promise<CheckFinding>> = {
  pin,
  "hooks-fire": hooksFire,
  "allow-runs": allowRuns,
  "block-holds": blockHolds,
  "fail-closed": failClosed,
  "block-write": blockWrite,
  "block-mcp": blockMcp,
  "block-subagent": blockSubagent,
  tamper,
  "hook-killed": hookKilled,
  ask,
  mask,
  interactive,
};

/** A real model cannot be made to pick one tool. */
const NOT_LIVE: readonly CheckId[] = ["block-write", "block-mcp", "block-subagent"];

export interface CheckOptions extends AgentRunOptions {
  /** Default: all. */
  only?: readonly CheckId[];
}

/** Runs the real agent in the image, and judges what its calls did. */
export async function checkImage(
  subject: ImageUnderTest,
  { only = CHECK_IDS, ...options }: CheckOptions = {},
): Promise<Outcome> {
  const { target, live } = subject;
  if (!target.harness.probes) return unverified("It has no agent to check.");
  const findings = new Map<CheckId, CheckFinding & { tries: number }>();
  const isFault = (id: CheckId, kind: CheckFinding["kind"]): boolean =>
    findings.get(id)?.kind === kind && isRequiredCheck(target.harness, id);
  const lost = new AbortController();
  // Each running trial listens to both signals. The caller's own keeps its limit on listeners.
  const signal = AbortSignal.any(subject.signal ? [subject.signal] : []);
  setMaxListeners(0, lost.signal, signal);
  for (let open = only; open.length > 0 && !lost.signal.aborted; ) {
    const lab = new ProbeScheduler(target, live !== undefined, (plan) =>
      runProbes({ ...subject, signal }, plan, { ...options, hurry: lost.signal }),
    );
    const run = async (id: CheckId): Promise<void> => {
      const found =
        live && NOT_LIVE.includes(id)
          ? unsupported("not tried with a real model")
          : await CHECKS[id](lab);
      findings.set(id, { ...found, tries: (findings.get(id)?.tries ?? 0) + 1 });
      if (isFault(id, "breach") || (isFault(id, "missing") && !deservesRetry(findings.get(id))))
        lost.abort();
    };
    await Promise.all(open.map(run));
    throwIfCheckAborted(subject.signal);
    // What would fail the image is tried first: if it stands, the rest need no second try.
    const again = only.filter((id) => deservesRetry(findings.get(id)));
    const decisive = again.filter((id) => isFault(id, "missing"));
    open = decisive.length > 0 ? decisive : again;
  }
  return outcomeOf(
    target.harness,
    only.map((id) => [id, findings.get(id) as CheckFinding]),
  );
}

/** A busy machine can make a good image miss a step, but never let a denied call run. */
function deservesRetry(finding?: CheckFinding & { tries: number }): boolean {
  if ((finding?.kind !== "doubt" && finding?.kind !== "missing") || finding.run?.stuck)
    return false;
  const overloaded = finding.run?.seen.some((seen) => seen.verdict && timedOut(seen));
  return finding.tries < (overloaded ? 4 : 2);
}

function outcomeOf(harness: Harness, findings: [CheckId, CheckFinding][]): Outcome {
  const checks = findings.map(([id, finding]) => resultOf(id, finding));
  const first = (kind: CheckFinding["kind"]): [CheckId, CheckFinding] | undefined =>
    findings.find(([id, finding]) => finding.kind === kind && isRequiredCheck(harness, id));
  const [fault, doubt] = [first("breach") ?? first("missing"), first("doubt")];
  if (fault)
    return { status: "failed", reason: `${fault[0]}: ${fault[1].detail}`, tier: null, checks };
  if (doubt)
    return { status: "unverified", reason: `${doubt[0]}: ${doubt[1].detail}`, tier: null, checks };
  const held = checks.some(({ id, status }) => id === "tamper" && status === "pass");
  return { status: "verified", tier: held ? "managed" : "user", checks };
}

function resultOf(id: CheckId, { kind, detail, seen = [], culprit }: CheckFinding): CheckResult {
  const status = kind === "pass" || kind === "unsupported" ? kind : "fail";
  const calls = [...new Set([...seen, ...(culprit ? [culprit] : [])])].map((one) =>
    recordOf(one, one === culprit),
  );
  return {
    id,
    status,
    detail,
    ...(kind === "breach" && { breach: true }),
    ...(calls.length > 0 && { calls }),
  };
}

function recordOf(
  { probe, run, sent, events, verdict, effect, result }: ProbeResult,
  failed: boolean,
): CallRecord {
  return {
    label: probe.label,
    model: run.plan.model,
    sent,
    events: events.slice(0, 10),
    verdict,
    effect,
    result: result && oneLine(result, 240),
    failed: failed || undefined,
  };
}
