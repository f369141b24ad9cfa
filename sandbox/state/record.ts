import { join } from "node:path";
import * as z from "zod";
import { usageError } from "../../common/errors.ts";
import { readState, writeState } from "../../common/files.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { RUNTIME_NAMES } from "../../runtime/types.ts";
import { namesIn, removeFolder } from "../../workspace/state/folders.ts";
import { activitySchema, addEvent, noActivity } from "./activity.ts";
import { readEvents } from "./events.ts";

/** One run, as `record.json` in its folder has it. */
const recordSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^[\w-]+$/),
  /** A later run may have the same name. */
  name: z.string().regex(/^[a-z0-9-]+$/),
  harness: z.string(),
  harnessVersion: z.string(),
  runtime: z.enum(RUNTIME_NAMES),
  tier: z.string().nullable(),
  project: z.string(),
  /** `idle`: kept after its agent ended. `died`: its host process ended without saying so. */
  state: z.enum(["starting", "running", "idle", "stopping", "stopped", "died"]),
  /** The host process. `since` tells it from a later one with the same pid. */
  pid: z.number(),
  since: z.string(),
  /** Its host process has no terminal, and keeps logs. */
  background: z.boolean(),
  keep: z.boolean(),
  /** The agent is on a terminal, as opposed to pipes. */
  terminal: z.boolean(),
  /** A digest of the value of each flag that it was started with. */
  flags: z.record(z.string(), z.string()),
  network: z.string(),
  limits: z.object({ cpus: z.number().optional(), memoryBytes: z.number(), pids: z.number() }),
  started: z.string(),
  ended: z.string().optional(),
  exitCode: z.number().optional(),
  /** What the user was, or would have been, told since the agent started. */
  notices: z.array(z.string()).default([]),
  activity: activitySchema.optional(),
  /** How far into the run's events `notices` and `activity` reach. Absent: it has none stored. */
  eventsCounted: z.object({ segment: z.number(), offset: z.number() }).optional(),
});
export type SandboxRecord = z.output<typeof recordSchema>;

/** What names a run's folder. */
export type RunKey = Pick<SandboxRecord, "name" | "id">;

export type RunFacts = Omit<
  SandboxRecord,
  "version" | "state" | "pid" | "since" | "started" | "notices"
>;

/** Stores the record of a run that this process is about to host, unless another has its name. */
export function createRecord(state: StateFolder, facts: RunFacts): SandboxRecord {
  const record: SandboxRecord = {
    version: 1,
    state: "starting",
    started: new Date().toISOString(),
    notices: [],
    activity: noActivity(),
    eventsCounted: { segment: 0, offset: 0 },
    ...thisProcess(),
    ...facts,
  };
  // Write before looking, so that of two runs at once at least one sees the other.
  saveSandboxRecord(state, record);
  const namesakes = listRecords(state, record.name).filter(({ id }) => id !== record.id);
  if (namesakes.some(isUp)) {
    dropRecord(state, record);
    const fix = "Choose another name with --name";
    throw usageError(`A sandbox named ${record.name} is running.`, fix);
  }
  return record;
}

export function saveSandboxRecord(state: StateFolder, record: SandboxRecord): void {
  writeState(recordPath(state, record), record);
}

/** Removes a run's folder, with its events, logs and socket. */
export function dropRecord(state: StateFolder, run: RunKey): void {
  removeFolder(state.run(run));
}

/** All records, or those with one name. Newest first. */
export function listRecords(state: StateFolder, name?: string): SandboxRecord[] {
  return listRunKeys(state)
    .filter((run) => name === undefined || run.name === name)
    .flatMap((run) => readRecord(state, run) ?? []);
}

/** `undefined` when it is missing or damaged. */
export function readRecord(state: StateFolder, run: RunKey): SandboxRecord | undefined {
  const record = readState(recordPath(state, run), recordSchema);
  if (!record || !isUp(record) || isRunning(record)) return record;
  // Read it again: the host process may have ended properly since the first look.
  const last = readState(recordPath(state, run), recordSchema);
  return last && isUp(last) ? { ...last, state: "died" } : last;
}

/** A record with the events counted that came after it was saved. */
export function withLatestEvents(state: StateFolder, record: SandboxRecord): SandboxRecord {
  if (!record.eventsCounted || !record.activity) return record;
  const totals = { activity: structuredClone(record.activity), notices: record.notices };
  for (const event of readEvents(state.run(record), record.eventsCounted)) addEvent(totals, event);
  return { ...record, ...totals, eventsCounted: undefined };
}

export function isUp({ state }: SandboxRecord): boolean {
  return state !== "stopped" && state !== "died";
}

/** The runs that have a folder, with or without a record in it. Newest first. */
export function listRunKeys(state: StateFolder): RunKey[] {
  const runs: RunKey[] = [];
  for (const folder of namesIn(state.runs)) {
    const [, name, id] = /^([a-z0-9-]+)\.([\w-]+)$/.exec(folder) ?? [];
    if (name && id) runs.push({ name, id });
  }
  return runs.sort((a, b) => (a.id < b.id ? 1 : -1));
}

/** The file of the hosts that a running sandbox may reach. */
export function grantsFileOf(state: StateFolder, record: SandboxRecord): string {
  if (record.eventsCounted) return join(state.run(record), "grants.jsonl");
  // Release 0.1.0, whose records count no events, kept it outside the run's folder.
  return join(state.network, "grants", `${record.name}.${record.pid}.jsonl`);
}

function recordPath(state: StateFolder, run: RunKey): string {
  return join(state.run(run), "record.json");
}
