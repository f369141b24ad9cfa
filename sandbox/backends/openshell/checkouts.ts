import { SandboxError } from "../../../common/errors.ts";
import type { StateFolder } from "../../../common/state-folder.ts";
import { prepareExec } from "../../../runtime/openshell/exec.ts";
import { OPENSHELL_SCRIPTS, runInside, type SshTarget } from "../../../runtime/openshell/ssh.ts";
import type { StartInside } from "../../../workspace/placement.ts";
import {
  lockCheckout,
  openCheckouts,
  removeCheckout,
  type StoredCheckout,
} from "../../../workspace/state/checkouts.ts";
import type { Workspace } from "../../../workspace/workspace.ts";

/** The open checkouts of a run that are on its sandbox's own disk, and would go with it. */
export function checkoutsOnDisk(state: StateFolder, runId: string): StoredCheckout[] {
  return openCheckouts(state.root).filter(
    ({ record }) => record.use.id === runId && !record.place.isKept,
  );
}

/** Fetches the last changes of a run that this process hosts, before its sandbox is deleted. */
export async function finishProject(
  project: Workspace | undefined,
  target: SshTarget,
): Promise<void> {
  if (project && !project.isKept) await project.finishThrough(startWithoutRelay(target));
}

/** Does the same for a run whose process has ended. Returns what to tell the user. */
export async function fetchCheckouts(state: StateFolder, target: SshTarget): Promise<string[]> {
  const notices: string[] = [];
  for (const stored of checkoutsOnDisk(state, target.record.id)) {
    const { finishAbandoned } = await import("../../../workspace/recover.ts");
    const checkout = lockCheckout(stored);
    if (!checkout) throw new SandboxError("Another command is fetching its last changes.");
    const host = { stateDir: state.root, env: target.env };
    const finishing = finishAbandoned(host, checkout, startWithoutRelay(target));
    notices.push(...(await finishing.finally(checkout.release)));
  }
  return notices;
}

/** The relay may be gone, so the agent's processes are ended first. */
function startWithoutRelay(target: SshTarget): StartInside {
  return async (argv) => {
    await runInside(target, `${OPENSHELL_SCRIPTS}/halt`);
    return prepareExec(
      target,
      target.record.agentFolders ?? [],
      "any",
    )({ argv, env: {}, cwd: "/" });
  };
}

/** Call once a run's sandbox is deleted. */
export function forgetCheckouts(state: StateFolder, runId: string): void {
  checkoutsOnDisk(state, runId).forEach(removeCheckout);
}
