import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SandboxError } from "../../../common/errors.ts";
import type { StateFolder } from "../../../common/state-folder.ts";
import type { Context } from "../../../config/context.ts";
import {
  hasLiveOwner,
  type RemoteRunRecord,
  readRemoteRuns,
} from "../../../runtime/openshell/remote-run.ts";

/** The OpenShell sandboxes whose host process has ended. It asks no gateway. */
export function strandedSandboxes(state: StateFolder): { name: string; holdsWork: boolean }[] {
  return readRemoteRuns(state)
    .filter(isStranded)
    .map(({ name, work }) => ({ name, holdsWork: work !== undefined }));
}

/**
 * Fetches the work of stranded sandboxes and removes them, and returns notices. With `name` it takes that one alone,
 * and throws if it cannot. `force` removes without fetching.
 */
export async function reclaimSandboxes(
  { env, paths: { state } }: Context,
  { name, force }: { name?: string; force?: boolean } = {},
): Promise<string[]> {
  const wanted = (): RemoteRunRecord[] =>
    readRemoteRuns(state).filter(
      (claim) => isStranded(claim) && (name ?? claim.name) === claim.name,
    );
  // A watchdog is at work on it.
  while (wanted().some(hasLiveOwner)) await sleep(100);
  const notices: string[] = [];
  for (const claim of wanted()) {
    const { takeOverAndDelete } = await import("../../../runtime/openshell/clean-up.ts");
    const next =
      claim.work?.marker && !force ? ` Merge its work with: sandbox apply ${claim.name}` : "";
    try {
      await takeOverAndDelete(state, claim, env, force);
      notices.push(`Removed ${claim.name} from OpenShell.${next}`);
    } catch (error) {
      if (name !== undefined) throw error;
      notices.push(
        [messageOf(error), error instanceof SandboxError && error.fix].filter(Boolean).join(" "),
      );
    }
  }
  return notices;
}

function isStranded(claim: RemoteRunRecord): boolean {
  return claim.owner.rescuing || !hasLiveOwner(claim);
}
