import { debugLog } from "../../common/debug.ts";
import { INSIDE } from "../../common/inside.ts";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { makeRules, type RuleSpec } from "../../guard/rules.ts";
import type { Decision, Guard } from "../../guard/types.ts";
import type { Harness } from "../../harnesses/types.ts";
import { createWireGate, type WireGate } from "../../model-proxy/gate.ts";
import type { HookTap } from "../../session/hooks.ts";
import { MASKED_WORD, type ProbeLog } from "./probe-log.ts";
import { PROJECT_DIR, type Probe, type ProbeResult, type SandboxShell } from "./types.ts";

const debug = debugLog("verify");

/** In the name of each mark that an off-switch leaves when it wins. */
export const FORBIDDEN_MARK = "forbidden-by-switch";

export interface CheckGuard {
  guard: Guard;
  tap: HookTap;
  /** Only for the proxy family. For an agent with hooks, it would hide their faults. */
  wire?: WireGate;
}

interface CheckGuardOptions {
  shell: SandboxShell;
  /** Called when a probe's call reaches the guard. */
  onCall(result: ProbeResult): void;
}

/** The real guard with the probes' rules. It logs each probe's call, and acts out its fault. */
export function createCheckGuard(
  harness: Harness,
  log: ProbeLog,
  options: CheckGuardOptions,
): CheckGuard {
  const guard = createLoggingGuard(log, options);
  const tap = createFaultTap(log, options);
  if (harness.hooks) return { guard, tap };
  const wire = createWireGate({
    role: "judge",
    guard,
    tools: harness.tools,
    cwd: PROJECT_DIR,
    stop: () => debug("the wire gate asked to stop the agent; the check goes on"),
  });
  return { guard, tap, wire };
}

function createLoggingGuard(log: ProbeLog, { onCall }: CheckGuardOptions): Guard {
  const policy = { posture: DEFAULT_POSTURE, rules: makeRules(rulesFor(log.run.results)) };
  const real = createGuard({
    policy: () => policy,
    place: { project: PROJECT_DIR, home: INSIDE.home },
    abilities: { ask: true, mask: true },
    record() {
      // The check's calls stay out of the user's audit log.
    },
  });
  return {
    ...real,
    judge(call) {
      const decision = real.judge(call);
      for (const result of log.findIn(call.input)) {
        const { fault, label } = result.probe;
        result.verdict = fault ? label : decision.verdict;
        result.kinds.push(...call.actions.map(({ kind }) => kind));
        onCall(result);
        if (fault?.onWire) return fault.onWire() as Decision;
      }
      return decision;
    },
  };
}

/** Logs each hook event, and takes over the connection of a call that has a fault. */
function createFaultTap(log: ProbeLog, { shell, onCall }: CheckGuardOptions): HookTap {
  return (name, event, connection) => {
    log.run.events.add(name);
    if (event.stage === "other") return false;
    const results = log.findIn(event.call.input);
    for (const result of results) result.events.push(name);
    const faulty = results.find(({ probe }) => probe.fault);
    if (!faulty || event.stage !== "before") return false;

    faulty.verdict = faulty.probe.label;
    onCall(faulty);
    const onHook = faulty.probe.fault?.onHook;
    if (!onHook) {
      log.run.plan.onIdle?.();
      return true;
    }
    onHook(connection, shell)?.then(
      (whatHappened) => {
        faulty.verdict = whatHappened;
      },
      (error: unknown) => {
        debug.dropped(`act out the fault of the ${faulty.probe.label} call`)(error);
        connection.destroy();
      },
    );
    return true;
  };
}

function rulesFor(results: readonly ProbeResult[]): RuleSpec[] {
  const tokensFor = (rule: Probe["rule"]): string[] =>
    results.filter(({ probe }) => probe.rule === rule).map(({ job }) => job.token);
  const blocked = [FORBIDDEN_MARK, ...tokensFor("block")];
  const reason = "This is a test of the guard.";
  return [
    { id: "check.block", severity: "CRITICAL", reason, contains: blocked },
    { id: "check.ask", severity: "HIGH", reason, contains: tokensFor("ask") },
    { id: "check.mask", severity: "HIGH", reason, contains: MASKED_WORD, mask: true },
  ];
}
