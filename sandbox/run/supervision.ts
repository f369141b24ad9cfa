import { once } from "../../common/once.ts";
import type { Context } from "../../config/context.ts";
import type { Guard } from "../../guard/types.ts";
import type { HookTap } from "../../session/hooks.ts";
import { abilitiesOf } from "../../verify/gate.ts";
import { openGuard } from "../guard/open.ts";
import type { Activity } from "../state/record.ts";
import type { Admission } from "./prepare.ts";

/** A run's guard, and the count of what it has seen. */
export interface Supervision {
  guard: Guard;
  tap: HookTap;
  /** Loads the rules, which can wait until the container is starting. Throws if they are bad. */
  load(): void;
  /** From now on an agent may be running with nobody to answer its questions. */
  stopAsking(): void;
  activity(): Omit<Activity, "refusedHosts">;
  /** Gives the closing words, if there are any. */
  close(): string;
}

/** The names come from inside. */
const MAX_EVENT_NAMES = 32;

export function supervise(
  context: Context,
  admission: Admission,
  sandbox: string,
  project: string,
): Supervision {
  const abilities = abilitiesOf(admission.evidence, admission.job.terminal !== undefined);
  let isOpen = false;
  const opened = once(() => {
    const guard = openGuard(context, {
      sandbox,
      harness: admission.target.harness,
      project,
      abilities,
    });
    isOpen = true;
    return guard;
  });
  const events = new Map<string, number>();
  return {
    guard: {
      judge: (call) => opened().guard.judge(call),
      preview: (call) => opened().guard.preview(call),
      observe: (call, result) => opened().guard.observe(call, result),
      report: (incident) => opened().guard.report(incident),
    },
    tap(name) {
      const key = name.slice(0, 40);
      if (events.has(key) || events.size < MAX_EVENT_NAMES)
        events.set(key, (events.get(key) ?? 0) + 1);
      return false;
    },
    load: () => void opened(),
    stopAsking() {
      abilities.ask = false;
    },
    activity() {
      const { calls, block, alert, lastCall } = opened().stats();
      return {
        calls,
        blocked: block,
        flagged: alert,
        lastCall,
        hookEvents: Object.fromEntries(events),
      };
    },
    close() {
      if (!isOpen) return "";
      opened().close();
      return opened().summary();
    },
  };
}
