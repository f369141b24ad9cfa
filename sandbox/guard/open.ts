import { notify } from "../../cli/output.ts";
import { messageOf } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import type { Entry } from "../../guard/audit/entry.ts";
import { AuditLog } from "../../guard/audit/log.ts";
import { createGuard } from "../../guard/guard.ts";
import type { Abilities, Guard, ToolCall } from "../../guard/types.ts";
import type { Verdict } from "../../guard/verdict.ts";
import { placeOf, watchPolicy } from "./policy.ts";

export interface GuardScope {
  sandbox: string;
  /** A `Harness` will do. */
  harness: { name: string; aliases?: readonly string[] };
  project: string;
  abilities: Abilities;
}

export interface GuardStats extends Record<Verdict, number> {
  calls: number;
  incidents: number;
  /** When the last call was judged. */
  lastCall?: string;
}

export interface OpenGuard {
  guard: Guard;
  /** A line or two for the end of the run. Empty when the guard saw nothing. */
  summary(): string;
  stats(): GuardStats;
  close(): void;
}

/** Rules are compiled when first used. This does it after a run has started, and before a model has answered. */
const WARM_UP = { afterMs: 750, command: "cat a | git apply > b; rm -r c; python -c 'open(d)'" };

/** The guard of a real run: the configured posture and rules, kept current, and the audit log. */
export function openGuard(
  context: Context,
  { sandbox, harness, project, abilities }: GuardScope,
): OpenGuard {
  const log = new AuditLog(context.paths.state.audit);
  const stats: GuardStats = {
    calls: 0,
    incidents: 0,
    allow: 0,
    alert: 0,
    mask: 0,
    ask: 0,
    block: 0,
  };
  let logFault = "";

  function record(entry: Entry): void {
    const time = new Date().toISOString();
    if (entry.event === "call") Object.assign(stats, { calls: stats.calls + 1, lastCall: time });
    if (entry.event === "incident") stats.incidents++;
    if (entry.event === "call" || entry.verdict !== "allow") stats[entry.verdict]++;
    try {
      log.append({ version: 1, time, sandbox, harness: harness.name, ...entry });
    } catch (error) {
      if (!logFault) notify(`sandbox: the audit log cannot be written: ${messageOf(error)}`);
      logFault = "The audit log is incomplete: it could not be written.";
    }
  }

  // Once the agent has the terminal, a warning goes to the log.
  let warn = (message: string): void => notify(`sandbox: ${message}`);
  const names = [harness.name, ...(harness.aliases ?? [])];
  const policy = watchPolicy(context, { names, project, warn: (message) => warn(message) });
  const guard = createGuard({ policy, place: placeOf(context, project), abilities, record });
  warn = (detail) => guard.report({ id: "policy.not-applied", verdict: "alert", detail });
  const { afterMs, command } = WARM_UP;
  const sample: ToolCall = {
    tool: "",
    input: { command },
    cwd: project,
    actions: [{ kind: "shell", command }],
  };
  const warmUp = setTimeout(() => guard.preview(sample), afterMs).unref();

  return {
    guard,
    summary: () => [describe(stats, sandbox), logFault].filter(Boolean).join("\n"),
    stats: () => ({ ...stats }),
    close() {
      clearTimeout(warmUp);
      log.close();
    },
  };
}

function describe(stats: GuardStats, sandbox: string): string {
  const labels = { block: "blocked", ask: "put to you", mask: "masked", alert: "flagged" } as const;
  const notable = Object.entries(labels).flatMap(([verdict, label]) => {
    const count = stats[verdict as Verdict];
    return count > 0 ? [`${count} ${label}`] : [];
  });
  const seen = `Guard: ${stats.calls} tool ${stats.calls === 1 ? "call" : "calls"}`;
  if (notable.length > 0)
    return `${seen}, ${notable.join(", ")}. See: sandbox alerts --sandbox ${sandbox}`;
  return stats.calls > 0 ? `${seen}, all allowed.` : "";
}
