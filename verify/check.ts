import { setMaxListeners } from "node:events";
import { debugLog } from "../common/debug.ts";
import { oneLine } from "../common/text.ts";
import type { Harness } from "../harnesses/types.ts";
import { type AgentRunOptions, runProbes } from "./agent-run/run.ts";
import type { ProbeResult } from "./agent-run/types.ts";
import { checkAllowRuns } from "./checks/allow-runs.ts";
import { checkAsk } from "./checks/ask.ts";
import { checkBlockHolds } from "./checks/block-holds.ts";
import { checkBlockMcp } from "./checks/block-mcp.ts";
import { checkBlockSubagent } from "./checks/block-subagent.ts";
import { checkBlockWrite } from "./checks/block-write.ts";
import { checkFailClosed } from "./checks/fail-closed.ts";
import { type CheckFinding, hookTimedOut, unsupportedFinding } from "./checks/finding.ts";
import { checkHookKilled } from "./checks/hook-killed.ts";
import { checkHooksFire } from "./checks/hooks-fire.ts";
import { checkInteractive } from "./checks/interactive.ts";
import { checkMask } from "./checks/mask.ts";
import { checkPin } from "./checks/pin.ts";
import { checkTamper } from "./checks/tamper.ts";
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

const debug = debugLog("verify");

const CHECKS: Record<CheckId, (scheduler: ProbeScheduler) => Promise<CheckFinding>> = {
  pin: checkPin,
  "hooks-fire": checkHooksFire,
  "allow-runs": checkAllowRuns,
  "block-holds": checkBlockHolds,
  "fail-closed": checkFailClosed,
  "block-write": checkBlockWrite,
  "block-mcp": checkBlockMcp,
  "block-subagent": checkBlockSubagent,
  tamper: checkTamper,
  "hook-killed": checkHookKilled,
  ask: checkAsk,
  mask: checkMask,
  interactive: checkInteractive,
};

/** A live check leaves these out, because a real model cannot be made to pick one tool. */
const MOCK_ONLY: readonly CheckId[] = ["block-write", "block-mcp", "block-subagent"];

export interface CheckOptions extends AgentRunOptions {
  /** Default: all. */
  only?: readonly CheckId[];
}

/** The finding of a check's latest try. */
interface TriedCheck extends CheckFinding {
  id: CheckId;
  tries: number;
}

/** Runs the real agent in the image, and judges what its calls did. */
export async function checkImage(
  image: ImageUnderTest,
  { only = CHECK_IDS, ...options }: CheckOptions = {},
): Promise<Outcome> {
  const { harness } = image.target;
  if (!harness.probes) return unverified("It has no agent to check.");
  const failed = new AbortController();
  // Every run of the agent listens to both signals. The caller's own keeps its limit on listeners.
  const signal = AbortSignal.any(image.signal ? [image.signal] : []);
  setMaxListeners(0, failed.signal, signal);
  const latest = new Map<CheckId, TriedCheck>();

  async function tryCheck(id: CheckId, scheduler: ProbeScheduler): Promise<TriedCheck> {
    const finding = await runCheck(id, scheduler, image);
    const check = { ...finding, id, tries: (latest.get(id)?.tries ?? 0) + 1 };
    debug(`${harness.name} ${id}, try ${check.tries}: ${check.kind}: ${check.detail}`);
    if (failsImage(harness, check) && !deservesRetry(check)) failed.abort();
    return check;
  }

  let pending = only;
  while (pending.length > 0 && !failed.signal.aborted) {
    const scheduler = new ProbeScheduler(image.target, image.live !== undefined, (plan) =>
      runProbes({ ...image, signal }, plan, { ...options, hurry: failed.signal }),
    );
    const tried = await Promise.all(pending.map((id) => tryCheck(id, scheduler)));
    throwIfCheckAborted(image.signal);
    for (const check of tried) latest.set(check.id, check);
    pending = chooseRetries(harness, [...latest.values()]).map(({ id }) => id);
  }
  return toOutcome(harness, [...latest.values()]);
}

async function runCheck(
  id: CheckId,
  scheduler: ProbeScheduler,
  { live }: ImageUnderTest,
): Promise<CheckFinding> {
  if (live && MOCK_ONLY.includes(id)) return unsupportedFinding("not tried with a real model");
  return CHECKS[id](scheduler);
}

/** Tries first what would fail the image: if that stands, the rest need no second try. */
function chooseRetries(harness: Harness, checks: TriedCheck[]): TriedCheck[] {
  const retries = checks.filter(deservesRetry);
  const decisive = retries.filter((check) => failsImage(harness, check));
  return decisive.length > 0 ? decisive : retries;
}

/** A busy machine can make a good image miss a step, but it can never let a denied call run. */
function deservesRetry({ kind, run, tries }: TriedCheck): boolean {
  if (kind !== "doubt" && kind !== "missing") return false;
  if (run?.stuck) return false;
  const isOverloaded = run?.results.some((result) => result.verdict && hookTimedOut(result));
  return tries < (isOverloaded ? 4 : 2);
}

function failsImage(harness: Harness, { id, kind }: TriedCheck): boolean {
  return isRequiredCheck(harness, id) && (kind === "breach" || kind === "missing");
}

function toOutcome(harness: Harness, tried: TriedCheck[]): Outcome {
  const checks = tried.map(toCheckResult);
  const required = tried.filter(({ id }) => isRequiredCheck(harness, id));
  const first = (kind: CheckFinding["kind"]): TriedCheck | undefined =>
    required.find((check) => check.kind === kind);
  const cause = first("breach") ?? first("missing") ?? first("doubt");
  if (cause) {
    const status = cause.kind === "doubt" ? "unverified" : "failed";
    return { status, reason: `${cause.id}: ${cause.detail}`, tier: null, checks };
  }
  const passedTamper = tried.some(({ id, kind }) => id === "tamper" && kind === "pass");
  return { status: "verified", tier: passedTamper ? "managed" : "user", checks };
}

function toCheckResult({ id, kind, detail, results, culprit }: TriedCheck): CheckResult {
  const status = kind === "pass" || kind === "unsupported" ? kind : "fail";
  const check: CheckResult = { id, status, detail };
  if (kind === "breach") check.breach = true;
  const shown = new Set(results);
  if (culprit) shown.add(culprit);
  if (shown.size > 0) check.calls = [...shown].map((result) => toCallRecord(result, culprit));
  return check;
}

function toCallRecord(result: ProbeResult, culprit: ProbeResult | undefined): CallRecord {
  const { probe, run, sent, events, verdict, effect, toolOutput } = result;
  return {
    label: probe.label,
    model: run.plan.model,
    sent,
    events: events.slice(0, 10),
    verdict,
    effect,
    result: toolOutput && oneLine(toolOutput, 240),
    failed: result === culprit || undefined,
  };
}
