import type { StateFolder } from "../../common/state-folder.ts";
import type { LogLine } from "../../guard/audit/entry.ts";
import { AuditReader } from "../../guard/audit/log.ts";
import { type Activity, KEPT_BLOCKED_CALLS } from "./activity.ts";
import { readCrash } from "./output-log.ts";
import { type SandboxRecord, withLatestEvents } from "./record.ts";

export interface SandboxStatus extends SandboxRecord {
  blockedCalls: NonNullable<Activity["blockedCalls"]>;
  /** What its host process printed as it crashed. Empty unless it did. */
  crash: string[];
}

/** All that is known of a run, up to its latest event. It asks no process, so it cannot hang. */
export function readStatus(state: StateFolder, saved: SandboxRecord): SandboxStatus {
  const record = withLatestEvents(state, saved);
  return {
    ...record,
    blockedCalls: record.activity?.blockedCalls ?? blockedCallsInAuditLog(state, record),
    crash: record.state === "died" ? readCrash(state.run(record)) : [],
  };
}

/** For a run of release 0.1.0, which stored no events. */
function blockedCallsInAuditLog(
  state: StateFolder,
  { name, started }: SandboxRecord,
): SandboxStatus["blockedCalls"] {
  let found: LogLine[] = [];
  for (const lines of new AuditReader(state.audit).batches(false)) {
    const own = lines.filter(
      ({ sandbox, time, verdict }) => sandbox === name && time >= started && verdict === "block",
    );
    found = [...found, ...own].slice(-KEPT_BLOCKED_CALLS);
  }
  return found.map(({ time, tool, rule, call }) => ({ time, tool, rule, call }));
}
