import { rmSync } from "node:fs";
import { messageOf, SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { openshell, openshellJson } from "./cli.ts";
import { envForGateway } from "./gateway.ts";
import {
  ownedByThisProcess,
  type RemoteRunRecord,
  RUN_ID_LABEL,
  remoteRunFolder,
  saveRemoteRun,
} from "./remote-run.ts";
import { retry } from "./retry.ts";
import type { SshTarget } from "./ssh.ts";
import { sandboxListSchema } from "./versions.ts";

/**
 * Fetches the sandbox's work, then removes what the run made, in reverse. A failure leaves the rest, and the claim,
 * for a later try. `isOurs` says that the sandbox of that name is known to be this run's.
 */
export async function fetchWorkAndDelete(
  state: StateFolder,
  link: SshTarget,
  isOurs = false,
): Promise<void> {
  const { claim, env, folder } = link;
  const { name, work, provider } = claim;
  const exists = async (): Promise<boolean> => {
    const list = ["sandbox", "list", "--selector", `${RUN_ID_LABEL}=${claim.id}`];
    return (await openshellJson(env, list, sandboxListSchema)).length > 0;
  };
  try {
    let present = isOurs || (await exists());
    if (work && present) {
      const { download } = await import("./download.ts");
      await retry(() => download(link, work.trees)).catch(async (error: unknown) => {
        present = await exists();
        if (!present) return;
        // Someone may have stopped it.
        await openshell(env, ["sandbox", "start", name]).catch(() => Promise.reject(error));
        await download(link, work.trees);
      });
    }
    if (work) {
      claim.work = undefined;
      if (work.marker) rmSync(work.marker, { force: true });
      saveRemoteRun(state, claim);
    }
    if (present) {
      await openshell(env, ["sandbox", "delete", name]).catch(async (error: unknown) => {
        if (await exists()) throw error;
      });
    }
    // From 0.1 on, a sandbox can outlive its deletion by a moment, and keeps its provider in use.
    if (provider) await retry(() => openshell(env, ["provider", "delete", provider]));
    rmSync(folder, { recursive: true, force: true });
    if (work && !present)
      throw new WorkLost(`Sandbox ${name} was deleted on the gateway before its work was fetched.`);
  } catch (cause) {
    if (cause instanceof WorkLost) throw cause;
    // This process may live on, but no longer looks after it.
    saveRemoteRun(state, { ...claim, owner: { ...claim.owner, pid: 0 } });
    const fate = claim.work ? "was kept, since it holds your work" : "could not be removed";
    throw new SandboxError(`Sandbox ${name} ${fate}. ${messageOf(cause)}`, {
      fix: `Once the gateway answers: sandbox stop ${name}`,
      cause,
    });
  }
}

/** Takes over a dead process's claim, and releases it. `force` gives its work up. */
export async function takeOverAndDelete(
  state: StateFolder,
  left: RemoteRunRecord,
  env: Env,
  force = false,
): Promise<void> {
  const claim = { ...left, owner: ownedByThisProcess(true), work: force ? undefined : left.work };
  saveRemoteRun(state, claim);
  if (force && left.work?.marker) rmSync(left.work.marker, { force: true });
  await fetchWorkAndDelete(state, {
    claim,
    folder: remoteRunFolder(state, claim.id),
    env: envForGateway(env, claim.gateway),
  });
}

class WorkLost extends SandboxError {}
