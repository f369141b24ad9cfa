import { join } from "node:path";
import * as z from "zod";
import { usageError } from "../../common/errors.ts";
import { readState, writeState } from "../../common/files.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { newRunId } from "../../common/state-folder.ts";
import { namesIn, removeFolder } from "../../workspace/state/folders.ts";

export const activitySchema = z.object({
  /** Tool calls judged. */
  calls: z.number(),
  blocked: z.number(),
  flagged: z.number(),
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
});
export type Activity = z.output<typeof activitySchema>;

/** One sandbox, as `sandboxes/<name>.<id>/record.json` in the state folder has it. */
const recordSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^[\w-]+$/),
  name: z.string().regex(/^[a-z0-9-]+$/),
  harness: z.string(),
  harnessVersion: z.string(),
  runtime: z.enum(["docker", "openshell"]),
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
  /** What the user was, or would have been, told at the end. */
  notices: z.array(z.string()).default([]),
  activity: activitySchema.optional(),
});
export type SandboxRecord = z.output<typeof recordSchema>;
type Identity = Pick<SandboxRecord, "name" | "id">;

/** Stores the record of a sandbox that this process is about to serve, unless another has its name. */
export function claimName(
  state: StateFolder,
  facts: Omit<SandboxRecord, "version" | "id" | "state" | "pid" | "since" | "started" | "notices">,
): SandboxRecord {
  const owner = {
    ...thisProcess(),
    started: new Date().toISOString(),
  };
  const record: SandboxRecord = {
    version: 1,
    id: newRunId(),
    state: "starting",
    notices: [],
    ...owner,
    ...facts,
  };
  // Written before looking, so that of two at once at least one sees the other.
  saveRecord(state, record);
  if (readRecords(state, record.name).some((other) => other.id !== record.id && isUp(other))) {
    dropRecord(state, record);
    throw usageError(
      `A sandbox named ${record.name} is running.`,
      "Choose another name with --name",
    );
  }
  return record;
}

export function saveRecord(state: StateFolder, record: SandboxRecord): void {
  writeState(join(folderOf(state, record), "record.json"), record);
}

/** Removes its logs and its socket too. */
export function dropRecord(state: StateFolder, record: Identity): void {
  removeFolder(folderOf(state, record));
}

/** Newest first. */
export function readRecords(state: StateFolder, name?: string): SandboxRecord[] {
  return listFolders(state)
    .filter((one) => name === undefined || one.name === name)
    .flatMap((one) => readRecord(state, one) ?? []);
}

/** `undefined` when it is missing or damaged. */
export function readRecord(state: StateFolder, identity: Identity): SandboxRecord | undefined {
  const read = (): SandboxRecord | undefined =>
    readState(join(folderOf(state, identity), "record.json"), recordSchema);
  const record = read();
  if (!record || !isUp(record) || isRunning(record)) return record;
  // It may have ended properly since the first look.
  const last = read();
  return last && isUp(last) ? { ...last, state: "died" } : last;
}

export function isUp({ state }: SandboxRecord): boolean {
  return state !== "stopped" && state !== "died";
}

export function listFolders(state: StateFolder): Identity[] {
  return namesIn(state.runs)
    .flatMap((entry) => {
      const [, name, id] = /^([a-z0-9-]+)\.([\w-]+)$/.exec(entry) ?? [];
      return name && id ? [{ name, id }] : [];
    })
    .sort((a, b) => (a.id < b.id ? 1 : -1));
}

/** Only its user can enter it. */
export function folderOf(state: StateFolder, { name, id }: Identity): string {
  return state.run({ name, id });
}

/** Where the hosts that a running sandbox may reach are kept. */
export function grantsFileOf(state: StateFolder, record: SandboxRecord): string {
  return join(state.run(record), "grants.jsonl");
}
