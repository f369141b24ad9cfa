import * as z from "zod";
import type { Judgement, RunEvent } from "./events.ts";

/** The totals of a run's events. */
export const activitySchema = z.object({
  /** Tool calls judged. */
  calls: z.number(),
  blocked: z.number(),
  flagged: z.number(),
  asked: z.number().default(0),
  masked: z.number().default(0),
  /** When the last call was judged. */
  lastCall: z.string().optional(),
  /** How often each hook event has come. */
  hookEvents: z.record(z.string(), z.number()),
  refusedHosts: z.array(
    z.object({
      host: z.string(),
      port: z.number(),
      count: z.number(),
      command: z.string().optional(),
    }),
  ),
  /** The latest few. Absent: they are in the audit log alone. */
  blockedCalls: z
    .array(
      z.object({
        time: z.string(),
        tool: z.string(),
        rule: z.string().optional(),
        call: z.string().optional(),
      }),
    )
    .optional(),
});
export type Activity = z.output<typeof activitySchema>;

/** The part of a run's record that follows from its events. */
export interface EventTotals {
  activity: Activity;
  /** What the user was told, or would have been, since the agent last started. */
  notices: string[];
}

export const KEPT_BLOCKED_CALLS = 10;
const KEPT_NOTICES = 50;
/** Hook names and hosts come from inside, so their number needs a bound. */
const KEPT_HOOK_NAMES = 32;
const KEPT_HOSTS = 200;

const COUNTERS = { block: "blocked", ask: "asked", mask: "masked", alert: "flagged" } as const;

export function noActivity(): Activity {
  const counts = { calls: 0, blocked: 0, flagged: 0, asked: 0, masked: 0 };
  return { ...counts, hookEvents: {}, refusedHosts: [], blockedCalls: [] };
}

/** Counts one more event. */
export function addEvent(totals: EventTotals, event: RunEvent): void {
  const { activity } = totals;
  switch (event.type) {
    case "start":
      totals.notices = [];
      break;
    case "notice":
      totals.notices = [...totals.notices, event.message].slice(-KEPT_NOTICES);
      break;
    case "call":
      activity.calls++;
      activity.lastCall = event.time;
      addVerdict(activity, event);
      break;
    case "result":
    case "incident":
      addVerdict(activity, event);
      break;
    case "hook":
      addHookEvent(activity, event.name);
      break;
    case "refused":
      addRefusal(activity, event);
      break;
  }
}

/** One line on what the guard saw, for the end of a run. `undefined`: it saw nothing. */
export function describeVerdicts(activity: Activity, sandbox: string): string | undefined {
  const { calls, blocked, asked, masked, flagged } = activity;
  const notable = Object.entries({ blocked, "put to you": asked, masked, flagged })
    .filter(([, count]) => count > 0)
    .map(([label, count]) => `${count} ${label}`);
  const judged = `Guard: ${calls} tool ${calls === 1 ? "call" : "calls"}`;
  if (notable.length > 0) {
    return `${judged}, ${notable.join(", ")}. See: sandbox alerts --sandbox ${sandbox}`;
  }
  return calls > 0 ? `${judged}, all allowed.` : undefined;
}

function addVerdict(activity: Activity, judgement: Judgement & { time: string }): void {
  const { verdict, time, tool, rule, call } = judgement;
  if (verdict === "allow") return;
  activity[COUNTERS[verdict]]++;
  if (verdict !== "block") return;
  const blockedCalls = [...(activity.blockedCalls ?? []), { time, tool, rule, call }];
  activity.blockedCalls = blockedCalls.slice(-KEPT_BLOCKED_CALLS);
}

function addHookEvent({ hookEvents }: Activity, name: string): void {
  if (Object.hasOwn(hookEvents, name)) hookEvents[name] = Number(hookEvents[name]) + 1;
  else if (Object.keys(hookEvents).length < KEPT_HOOK_NAMES) hookEvents[name] = 1;
}

function addRefusal(
  { refusedHosts }: Activity,
  { host, port, command }: Extract<RunEvent, { type: "refused" }>,
): void {
  const known = refusedHosts.find((one) => one.host === host && one.port === port);
  if (known) known.count++;
  else if (refusedHosts.length < KEPT_HOSTS) refusedHosts.push({ host, port, count: 1, command });
}
