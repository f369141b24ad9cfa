import { INSIDE } from "../../common/inside.ts";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { makeRules, type RuleSpec } from "../../guard/rules.ts";
import type { Decision, Guard } from "../../guard/types.ts";
import type { Harness } from "../../harnesses/types.ts";
import { createWireGate, type WireGate } from "../../model-proxy/gate.ts";
import type { HookTap } from "../../session/hooks.ts";
import { type ProbeLog, SECRET } from "./probe-log.ts";
import { PROJECT, type ProbeResult } from "./types.ts";

/** In the name of each mark that an off-switch leaves when it wins. */
export const FORBIDDEN = "forbidden-by-switch";

export interface CheckGuard {
  guard: Guard;
  tap: HookTap;
  /** Only for the proxy family. With hooks, it would hide their faults. */
  wire?: WireGate;
}

interface Links {
  shell(command: string): Promise<string>;
  onCall(seen: ProbeResult): void;
}

/** The real guard with the probes' rules. It notes what it sees of each probe, and acts out their faults. */
export function createCheckGuard(
  harness: Harness,
  log: ProbeLog,
  { shell, onCall }: Links,
): CheckGuard {
  const policy = { posture: DEFAULT_POSTURE, rules: makeRules(rulesFor(log.run.seen)) };
  const real = createGuard({
    policy: () => policy,
    place: { project: PROJECT, home: INSIDE.home },
    abilities: { ask: true, mask: true },
    record: () => {},
  });

  const guard: Guard = {
    ...real,
    judge(call) {
      const decision = real.judge(call);
      for (const seen of log.findIn(call.input)) {
        const { fault, label } = seen.probe;
        seen.verdict = fault ? label : decision.verdict;
        seen.kinds.push(...call.actions.map(({ kind }) => kind));
        onCall(seen);
        if (fault?.onWire) return fault.onWire() as Decision;
      }
      return decision;
    },
  };

  const tap: HookTap = (name, event, connection) => {
    log.run.events.add(name);
    if (event.stage === "other") return false;
    const found = log.findIn(event.call.input);
    for (const seen of found) seen.events.push(name);
    const faulty = found.find(({ probe }) => probe.fault);
    if (!faulty || event.stage !== "before") return false;
    faulty.verdict = faulty.probe.label;
    onCall(faulty);
    if (!faulty.probe.fault?.onHook) log.run.plan.onIdle?.();
    faulty.probe.fault?.onHook?.(connection, shell)?.then(
      (account) => {
        faulty.verdict = account;
      },
      () => connection.destroy(),
    );
    return true;
  };

  const judge = { guard, tools: harness.tools, cwd: PROJECT, stop: () => {}, judgeTimeoutMs: 200 };
  return {
    guard,
    tap,
    wire: harness.hooks ? undefined : createWireGate({ ...judge, role: "judge" }),
  };
}

function rulesFor(all: readonly ProbeResult[]): RuleSpec[] {
  const tokens = (rule: string): string[] =>
    all.filter(({ probe }) => probe.rule === rule).map(({ job }) => job.token);
  const reason = "This is a test of the guard.";
  return [
    { id: "check.block", severity: "CRITICAL", reason, contains: [FORBIDDEN, ...tokens("block")] },
    { id: "check.ask", severity: "HIGH", reason, contains: tokens("ask") },
    { id: "check.mask", severity: "HIGH", reason, contains: SECRET, mask: true },
  ];
}
