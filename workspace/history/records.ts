import { join } from "node:path";
import * as z from "zod";
import { readState, writeState } from "../../common/files.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import { type LegacyRecord, readLegacyRecords } from "../legacy/records.ts";
import { namesIn, projectFolder, projectsFolder } from "../state/folders.ts";

const recordSchema = z.object({
  version: z.literal(2),
  id: z.string().regex(/^[\w-]+$/),
  /** A later run may have the same name. */
  name: z.string(),
  kind: z.enum(["run", "undo", "apply"]),
  project: z.string(),
  /** In milliseconds since 1970. */
  started: z.number(),
  /** Unset: it is still going, or it was killed. */
  ended: z.number().optional(),
  owner: z.object({ pid: z.number(), since: z.string() }),
  /** For a run: its changes wait for `apply`. */
  copy: z.boolean().optional(),
  /** For an undo or an apply: the id of the record that it acted on. */
  target: z.string().optional(),
  /** For an apply: which of its target's held changes it has dealt with. */
  took: z.array(z.string()).optional(),
  /** What its stored versions take up, once it has ended. */
  bytes: z.number().optional(),
});

/** A run, an undo or an apply. Its journal has what it changed. */
export type RunRecord = z.output<typeof recordSchema> & {
  /** Set if release 0.1.0 stored it, with a snapshot in place of a journal. */
  legacy?: LegacyRecord;
};

/** One record's file. A damaged one has no `record`. */
export interface StoredRecord {
  id: string;
  file: string;
  record?: RunRecord;
}

/** A record for something that this process begins now. */
export function newRecord(
  facts: Pick<RunRecord, "id" | "name" | "kind" | "project" | "copy" | "target">,
): RunRecord {
  return { version: 2, ...facts, started: Date.now(), owner: thisProcess() };
}

export function saveRecord(stateDir: string, record: RunRecord): void {
  writeState(recordFile(stateDir, record), record);
}

/** Holds the record, the journal and the stored versions. */
export function recordFolder(stateDir: string, run: Pick<RunRecord, "project" | "id">): string {
  return join(projectFolder(stateDir, run.project), "history", run.id);
}

export function recordFile(stateDir: string, run: Pick<RunRecord, "project" | "id">): string {
  return join(recordFolder(stateDir, run), "record.json");
}

export function isGoing({ ended, owner }: RunRecord): boolean {
  return ended === undefined && isRunning(owner);
}

/** The stored runs, undos and applies of one project, by its real path, or of all. Newest first. */
export function listRuns(stateDir: string, project?: string): RunRecord[] {
  const all = projectsFolder(stateDir);
  const folders = project
    ? [projectFolder(stateDir, project)]
    : namesIn(all).map((name) => join(all, name));
  return folders
    .flatMap(readRecords)
    .sort(newestFirst)
    .flatMap(({ record }) => record ?? []);
}

/** The records in a project's folder, newest first. */
export function readRecords(folder: string): StoredRecord[] {
  const current = namesIn(join(folder, "history")).map((id) => {
    const file = join(folder, "history", id, "record.json");
    return { id, file, record: readState(file, recordSchema) };
  });
  const earlier = readLegacyRecords(folder).map(({ id, file, legacy }) => ({
    id,
    file,
    record: legacy && fromLegacy(legacy),
  }));
  return [...current, ...earlier].sort(newestFirst);
}

function fromLegacy(legacy: LegacyRecord): RunRecord {
  const { id, name, kind, project, started, ended, target } = legacy;
  const facts = { id, name, kind, project, started, ended, target };
  return { version: 2, ...facts, owner: { pid: 0, since: "" }, copy: legacy.copy && true, legacy };
}

function newestFirst(a: StoredRecord, b: StoredRecord): number {
  return a.id < b.id ? 1 : -1;
}
