import { join } from "node:path";
import * as z from "zod";
import { readState, writeAtomically, writeState } from "../../common/files.ts";
import { realPath } from "../fs/paths.ts";
import { repoSchema } from "../git/layout.ts";
import { namesIn, projectFolder, projectsFolder } from "./folders.ts";
import { frozenSchema } from "./lease.ts";

const objectId = z.string().regex(/^[0-9a-f]{64}-\d+$/);

/** Something that changed a project, and the snapshot from just before it. */
const recordSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^[\w-]+$/),
  /** A later run may have the same name. */
  name: z.string(),
  kind: z.enum(["run", "undo", "apply"]),
  project: z.string(),
  /** In milliseconds since 1970. */
  started: z.number(),
  /** Unset: it is still going, or it was killed. */
  ended: z.number().optional(),
  snapshot: objectId,
  /** The checkouts that the snapshot covers. */
  repos: z.array(repoSchema),
  /** Index bits in the snapshot that another run had set for its masks. */
  frozen: frozenSchema,
  /** For an undo or an apply: the id of the record that it acted on. */
  target: z.string().optional(),
  /** For a run on a copy. */
  copy: z
    .object({
      /** The roots that were copied. */
      roots: z.array(z.string()),
      /** Paths that the copy lacks, or that must not come back from it. */
      withheld: z.array(z.string()),
      applied: z.boolean(),
    })
    .optional(),
});
export type RunRecord = z.output<typeof recordSchema>;

export function saveRecord(stateDir: string, record: RunRecord): void {
  // A plain run cannot wait for the disk. The others' records are the only way to work that exists nowhere else.
  if (record.kind === "run" && !record.copy) writeState(recordFile(stateDir, record), record);
  else writeAtomically(recordFile(stateDir, record), JSON.stringify(record));
}

export function recordFile(
  stateDir: string,
  { project, id }: Pick<RunRecord, "project" | "id">,
): string {
  return join(projectFolder(stateDir, project), "runs", `${id}.json`);
}

/** The stored runs, undos and applies of one project (by its real path) or of all, newest first. */
export function listRuns(stateDir: string, project?: string): RunRecord[] {
  const all = projectsFolder(stateDir);
  const folders = project
    ? [projectFolder(stateDir, project)]
    : namesIn(all).map((name) => join(all, name));
  return folders
    .flatMap((folder) => readRecords(folder).flatMap(({ record }) => record ?? []))
    .sort((a, b) => (a.id < b.id ? 1 : -1));
}

/** The `last` record files in a project's folder, oldest first. A damaged one has no `record`. */
export function readRecords(
  folder: string,
  last = Number.POSITIVE_INFINITY,
): { file: string; record?: RunRecord }[] {
  return namesIn(join(folder, "runs"))
    .filter((name) => name.endsWith(".json"))
    .slice(-last)
    .map((name) => join(folder, "runs", name))
    .map((file) => ({ file, record: readState(file, recordSchema) }));
}

/** A run's copy holds each copied root at its full path below this folder. */
export function copyFolder(
  stateDir: string,
  { project, id }: Pick<RunRecord, "project" | "id">,
): string {
  return join(realPath(projectFolder(stateDir, project)), "copies", id);
}

/** While this file exists, a run's work is in a remote sandbox and its copy is out of date. */
export function awayFile(stateDir: string, run: Pick<RunRecord, "project" | "id">): string {
  return join(copyFolder(stateDir, run), ".away");
}
