import type { StateFolder } from "../../common/state-folder.ts";
import type { LogLine } from "../../guard/audit/entry.ts";
import { AuditReader } from "../../guard/audit/log.ts";
import { strandedSandboxes } from "../backends/openshell/reclaim.ts";
import { type Activity, KEPT_BLOCKED_CALLS } from "./activity.ts";
import { readCrash } from "./output-log.ts";
import { type SandboxRecord, withLatestEvents } from "./record.ts";
import { currentRecords } from "./select.ts";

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

/** `stranded`: its host process has ended, and it is still on its OpenShell gateway. */
export type ListedSandbox = Omit<SandboxRecord, "state"> & {
  state: SandboxRecord["state"] | "stranded";
};

/** The sandboxes that are up, detached, dead or stranded. `all` adds ended foreground runs. */
export function listSandboxes(state: StateFolder, all: boolean): ListedSandbox[] {
  const stranded = new Set(strandedSandboxes(state).map(({ name }) => name));
  const listed: ListedSandbox[] = [];
  for (const record of currentRecords(state)) {
    // A gateway has one sandbox of a name, so only the latest run with it can be that one.
    if (stranded.delete(record.name)) listed.push({ ...record, state: "stranded" });
    else if (all || record.background || record.state !== "stopped") listed.push(record);
  }
  return listed;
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
