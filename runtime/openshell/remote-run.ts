import { existsSync, readdirSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { readState, writeAtomically } from "../../common/files.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import type { StateFolder } from "../../common/state-folder.ts";

const syncedFolderSchema = z.object({
  local: z.string(),
  inside: z.string(),
  /** Paths below it that go neither way. */
  except: z.array(z.string()),
});

const recordSchema = z.object({
  version: z.literal(1),
  /** The run's id. As the sandbox's label, it tells it from someone else's of the same name. */
  id: z.string().regex(/^[\w-]+$/),
  name: z.string(),
  /** The process in charge. A pid of 0 says that none is. */
  owner: z.object({
    pid: z.number(),
    /** When it took charge, in milliseconds since 1970. */
    since: z.number(),
    /** When it started, as `Owner.since` has it. Earlier releases did not record that. */
    started: z.string().optional(),
    /** It took over from a process that died, and is only cleaning up. */
    rescuing: z.boolean(),
  }),
  /** A run keeps to its gateway even if the user selects another meanwhile. */
  gateway: z.object({ name: z.string(), server: z.string(), workspace: z.string() }),
  provider: z.string().optional(),
  /** Set while the sandbox may hold the only copy of some work. */
  work: z
    .object({
      trees: z.array(syncedFolderSchema),
      /** A file that exists until the project's work is back. */
      marker: z.string().optional(),
      /** The user expects the work in the project, not in a copy. */
      applies: z.boolean().optional(),
    })
    .optional(),
});

/** What one run may have made on a gateway. It is saved before any of that, and removed after. */
export type RemoteRunRecord = z.output<typeof recordSchema>;
/** What must be downloaded before the sandbox is deleted. */
export type PendingWork = NonNullable<RemoteRunRecord["work"]>;
/** A folder of this machine, and its copy in the sandbox. */
export type SyncedFolder = z.output<typeof syncedFolderSchema>;

export const RUN_ID_LABEL = "sandbox.run";

const RECORD_FILE = "claim.json";

/** Reads the record of every run on a gateway. A damaged one is left out, and its sandbox alone. */
export function readRemoteRuns(state: StateFolder): RemoteRunRecord[] {
  if (!existsSync(state.openshell)) return [];
  return readdirSync(state.openshell)
    .map((id) => readState(join(remoteRunFolder(state, id), RECORD_FILE), recordSchema))
    .filter((record) => record !== undefined);
}

export function saveRemoteRun(state: StateFolder, record: RemoteRunRecord): void {
  writeAtomically(join(remoteRunFolder(state, record.id), RECORD_FILE), JSON.stringify(record));
}

/** The folder of a run's record, its listings and ssh's control socket. */
export function remoteRunFolder(state: StateFolder, id: string): string {
  return join(state.openshell, id);
}

export function ownedByThisProcess({ rescuing = false } = {}): RemoteRunRecord["owner"] {
  const { pid, since: started } = thisProcess();
  return { pid, started, since: Date.now(), rescuing };
}

/** Whether the process in charge still runs. One from before the machine's last start does not. */
export function hasLiveOwner({ owner }: RemoteRunRecord): boolean {
  const isFromThisBoot = owner.since > Date.now() - uptime() * 1000;
  return isFromThisBoot && isRunning({ pid: owner.pid, since: owner.started ?? "" });
}
