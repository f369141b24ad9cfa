import { existsSync, readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { writeAtomically } from "../../common/files.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import type { StateFolder } from "../../common/state-folder.ts";

/** One folder, on this machine and inside. The paths in `except`, relative to it, stay where they are. */
const treeSchema = z.object({ local: z.string(), inside: z.string(), except: z.array(z.string()) });

/** What one run may have made on a gateway. It is on disk before any of it exists, and goes after all of it. */
const recordSchema = z.object({
  version: z.literal(1),
  /** The run's id. Also the value of the sandbox's label, which tells it from someone else's of the same name. */
  id: z.string().regex(/^[\w-]+$/),
  name: z.string(),
  /** The process in charge, and when it took charge, in milliseconds since 1970. */
  owner: z.object({
    pid: z.number(),
    since: z.number(),
    /** When the process started, as `Owner.since` has it. */
    started: z.string().optional(),
    rescuing: z.boolean(),
  }),
  /** A run keeps to its gateway even if the user selects another meanwhile. */
  gateway: z.object({ name: z.string(), server: z.string(), workspace: z.string() }),
  provider: z.string().optional(),
  /** Set while the sandbox may hold the only copy of some work. */
  work: z
    .object({
      trees: z.array(treeSchema),
      /** A file that exists until the project's work is back. */
      marker: z.string().optional(),
      /** The user expects it in the project, not in a copy. */
      applies: z.boolean().optional(),
    })
    .optional(),
});
export type RemoteRunRecord = z.output<typeof recordSchema>;
export type PendingWork = NonNullable<RemoteRunRecord["work"]>;
export type SyncedFolder = z.output<typeof treeSchema>;

export const RUN_ID_LABEL = "sandbox.run";

/** Holds the claim, the policy and ssh's control socket. */
export function remoteRunFolder(state: StateFolder, id: string): string {
  return join(state.openshell, id);
}

export function saveRemoteRun(state: StateFolder, claim: RemoteRunRecord): void {
  writeAtomically(join(remoteRunFolder(state, claim.id), "claim.json"), JSON.stringify(claim));
}

/** A damaged claim is left out, and its sandbox left alone. */
export function readRemoteRuns(state: StateFolder): RemoteRunRecord[] {
  const all = remoteRunFolder(state, "");
  return (existsSync(all) ? readdirSync(all) : []).flatMap((id) => {
    try {
      return recordSchema.parse(JSON.parse(readFileSync(join(all, id, "claim.json"), "utf8")));
    } catch {
      return [];
    }
  });
}

export function ownedByThisProcess(rescuing = false): RemoteRunRecord["owner"] {
  const { pid, since: started } = thisProcess();
  return { pid, started, since: Date.now(), rescuing };
}

/** After a restart of the machine, its pid may be another process's. */
export function hasLiveOwner({ owner }: RemoteRunRecord): boolean {
  const isFromThisBoot = owner.since > Date.now() - uptime() * 1000;
  return isFromThisBoot && isRunning({ pid: owner.pid, since: owner.started ?? "" });
}
