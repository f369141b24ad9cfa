import { setTimeout as sleep } from "node:timers/promises";
import { toSandboxError } from "../../../common/errors.ts";
import type { StateFolder } from "../../../common/state-folder.ts";
import type { Context } from "../../../config/context.ts";
import {
  hasLiveOwner,
  type RemoteRunRecord,
  readRemoteRuns,
} from "../../../runtime/openshell/remote-run.ts";

/** Lists the OpenShell sandboxes whose host process has ended. It asks no gateway. */
export function strandedSandboxes(state: StateFolder): { name: string; holdsWork: boolean }[] {
  return readStranded(state).map(({ name, work }) => ({ name, holdsWork: work !== undefined }));
}

/**
 * Fetches the work of stranded sandboxes, removes them, and returns notices. With `name` it takes
 * that one alone, and throws if it cannot. `force` removes without fetching.
 */
export async function reclaimSandboxes(
  { env, paths: { state } }: Context,
  { name, force }: { name?: string; force?: boolean } = {},
): Promise<string[]> {
  // Wait for any watchdog that is at work on one.
  while (readStranded(state, name).some(hasLiveOwner)) await sleep(100);
  const notices: string[] = [];
  for (const record of readStranded(state, name)) {
    const { takeOverAndDelete } = await import("../../../runtime/openshell/clean-up.ts");
    const hasWorkToMerge = record.work?.marker !== undefined && !force;
    const next = hasWorkToMerge ? ` Merge its work with: sandbox apply ${record.name}` : "";
    try {
      await takeOverAndDelete(state, record, env, force);
      notices.push(`Removed ${record.name} from OpenShell.${next}`);
    } catch (error) {
      if (name !== undefined) throw error;
      const { message, fix } = toSandboxError(error);
      notices.push(fix ? `${message} ${fix}` : message);
    }
  }
  return notices;
}

function readStranded(state: StateFolder, name?: string): RemoteRunRecord[] {
  return readRemoteRuns(state)
    .filter((record) => name === undefined || record.name === name)
    .filter((record) => record.owner.rescuing || !hasLiveOwner(record));
}
