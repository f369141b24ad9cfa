// This folder reads what release 0.1.0 stored: a snapshot for each run, and a copy for `--copy`.
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { readState } from "../../common/files.ts";
import { realPath } from "../fs/paths.ts";
import { namesIn, projectFolder, removeFolder } from "../state/folders.ts";

const legacySchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^[\w-]+$/),
  name: z.string(),
  kind: z.enum(["run", "undo", "apply"]),
  project: z.string(),
  started: z.number(),
  ended: z.number().optional(),
  /** The id of the snapshot from just before it. */
  snapshot: z.string().regex(/^[0-9a-f]{64}-\d+$/),
  repos: z.array(z.object({ workTree: z.string(), gitDir: z.string(), commonDir: z.string() })),
  target: z.string().optional(),
  /** `withheld` are paths that the copy lacks, or that must not come back from it. */
  copy: z
    .object({ roots: z.array(z.string()), withheld: z.array(z.string()), applied: z.boolean() })
    .optional(),
});
export type LegacyRecord = z.output<typeof legacySchema>;

type Key = Pick<LegacyRecord, "project" | "id">;

/** The records in a project's folder. A damaged one has no `legacy`. */
export function readLegacyRecords(
  folder: string,
): { id: string; file: string; legacy?: LegacyRecord }[] {
  return namesIn(join(folder, "runs"))
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(folder, "runs", name))
    .map((file) => ({ id: basename(file, ".json"), file, legacy: readState(file, legacySchema) }));
}

/** A run's copy holds each copied root at its full path below this folder. */
export function copyFolder(stateDir: string, { project, id }: Key): string {
  return join(realPath(projectFolder(stateDir, project)), "copies", id);
}

/** While this file exists, a run's work is in an OpenShell sandbox and its copy is out of date. */
export function awayFile(stateDir: string, run: Key): string {
  return join(copyFolder(stateDir, run), ".away");
}

/** The snapshots of a project share their content, so that goes with the last of them. */
export function dropLegacyRun(stateDir: string, run: Key): void {
  const folder = projectFolder(stateDir, run.project);
  rmSync(join(folder, "runs", `${run.id}.json`), { force: true });
  removeFolder(copyFolder(stateDir, run));
  if (readLegacyRecords(folder).length > 0) return;
  for (const name of ["objects", "copies", "runs", "hidden.json"]) removeFolder(join(folder, name));
}
