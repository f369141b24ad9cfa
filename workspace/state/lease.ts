import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readState, writeState } from "../../common/files.ts";
import { isRunning, startTimeOf, thisProcess } from "../../common/owner.ts";
import { StateFolder } from "../../common/state-folder.ts";
import { repoSchema } from "../git/layout.ts";
import { sealSchema } from "../git/seal.ts";
import { namesIn, removeFolder } from "./folders.ts";

export const frozenSchema = z
  .array(z.object({ repo: repoSchema, paths: z.array(z.string()) }))
  .default([]);

/** A process that works on a project, and all that is needed to tidy up after it if it dies. */
const leaseSchema = z.object({
  version: z.literal(1),
  kind: z.enum(["run", "undo", "apply", "collect"]),
  id: z.string(),
  name: z.string(),
  /** For `collect`: the project's folder in the state folder. */
  project: z.string(),
  /** For an undo or an apply: the id of the record that it acts on. */
  target: z.string().optional(),
  pid: z.number(),
  /** Tells the process from a later one with the same pid. */
  since: z.string(),
  /** The variables that say where the user's git config is. */
  env: z.record(z.string(), z.string().optional()).default({}),
  /** The host paths that the agent can write to. */
  writable: z.array(z.string()).default([]),
  /** Paths in them that a mount protects. What changes there is the user's doing. */
  readOnly: z.array(z.string()).default([]),
  /** Folders in them that are not walked. */
  skipped: z.array(z.string()).default([]),
  repos: z.array(repoSchema).default([]),
  /** By git folder. */
  seals: z.record(z.string(), sealSchema).default({}),
  /** Symlinks that lead to something protected, and their targets. No mount can hold a symlink in place. */
  links: z.record(z.string(), z.string()).default({}),
  /** What we made for a mount to cover, outermost first. One without `text` is a folder. */
  fillers: z.array(z.object({ path: z.string(), text: z.string().optional() })).default([]),
  /** The hidden files and folders, and their inodes. */
  hidden: z.record(z.string(), z.number()).default({}),
  /** Hidden files that git tracks, and that we told it to look away from. */
  frozen: frozenSchema,
});
export type Lease = z.output<typeof leaseSchema>;

/** A lease for this process that protects nothing yet. */
export function newLease(kind: Lease["kind"], id: string, name: string, project: string): Lease {
  const empty = {
    env: {},
    writable: [],
    readOnly: [],
    skipped: [],
    repos: [],
    seals: {},
    links: {},
    fillers: [],
    hidden: {},
    frozen: [],
  };
  return {
    version: 1,
    kind,
    id,
    name,
    project,
    ...thisProcess(),
    ...empty,
  };
}

export function saveLease(stateDir: string, lease: Lease): void {
  writeState(`${leaseFolder(stateDir, lease.id)}.json`, lease);
}

export function dropLease(stateDir: string, id: string): void {
  removeFolder(leaseFolder(stateDir, id));
  rmSync(`${leaseFolder(stateDir, id)}.json`, { force: true });
}

/** The leases of all projects, since linked worktrees share one git folder. */
export function readLeases(stateDir: string): Lease[] {
  return namesIn(leaseFolder(stateDir, ""))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readState(leaseFolder(stateDir, name), leaseSchema) ?? []);
}

/** Removes the drafts of leases that were being written when their process was killed. */
export function dropDrafts(stateDir: string): void {
  for (const name of namesIn(leaseFolder(stateDir, ""))) {
    const pid = /\.(\d+)\.tmp$/.exec(name)?.[1];
    if (pid && startTimeOf(Number(pid)) === undefined)
      rmSync(leaseFolder(stateDir, name), { force: true });
  }
}

export function liveLeases(stateDir: string): Lease[] {
  return readLeases(stateDir).filter((lease) => isRunning(lease));
}

/** Holds the files that one sandbox sees in place of the real ones. */
export function leaseFolder(stateDir: string, id: string): string {
  return join(new StateFolder(stateDir).workspaces, "leases", id);
}
