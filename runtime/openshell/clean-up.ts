import { rmSync } from "node:fs";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { messageOf, SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { askOpenShell, runOpenShell } from "./cli.ts";
import { envForGateway } from "./gateway.ts";
import {
  ownedByThisProcess,
  type PendingWork,
  type RemoteRunRecord,
  RUN_ID_LABEL,
  remoteRunFolder,
  saveRemoteRun,
} from "./remote-run.ts";
import { retryOnGateway } from "./retry.ts";
import type { SshTarget } from "./ssh.ts";

const debug = debugLog("openshell");

const sandboxesSchema = z.array(z.object({ name: z.string() }));

/** The reply to `sandbox list`: an array before 0.1, and a page from then on. */
export const sandboxListSchema = z.union([
  sandboxesSchema,
  z.object({ sandboxes: sandboxesSchema }).transform((page) => page.sandboxes),
]);

/**
 * Fetches the sandbox's work, then removes what the run made, in reverse. A failure leaves the
 * rest, and the record, for a later try. `wasCreated` says that this run did create the sandbox.
 */
export async function fetchWorkAndDelete(
  state: StateFolder,
  target: SshTarget,
  wasCreated = false,
): Promise<void> {
  const { record, env, folder } = target;
  const { name, work, provider } = record;
  let exists: boolean;
  try {
    exists = wasCreated || (await isOnGateway(target));
    if (work) {
      if (exists) exists = await fetchWork(target, work);
      forgetWork(state, record);
    }
    if (exists) await deleteSandbox(target);
    // From 0.1 on, a sandbox can outlive its deletion by a moment, and keeps its provider in use.
    if (provider) await retryOnGateway(() => runOpenShell(env, ["provider", "delete", provider]));
    rmSync(folder, { recursive: true, force: true });
  } catch (cause) {
    // Give the sandbox up, since this process may live on.
    saveRemoteRun(state, { ...record, owner: { ...record.owner, pid: 0 } });
    const fate = record.work ? "was kept, since it holds your work" : "could not be removed";
    throw new SandboxError(`Sandbox ${name} ${fate}. ${messageOf(cause)}`, {
      fix: `Once the gateway answers: sandbox stop ${name}`,
      cause,
    });
  }
  if (work && !exists) {
    const message = `Sandbox ${name} was deleted on the gateway before its work was fetched.`;
    throw new SandboxError(message);
  }
}

/** Takes over from a process that died, and ends its run. `force` gives the work up. */
export async function takeOverAndDelete(
  state: StateFolder,
  abandoned: RemoteRunRecord,
  env: Env,
  force = false,
): Promise<void> {
  const record = { ...abandoned, owner: ownedByThisProcess({ rescuing: true }) };
  if (force) forgetWork(state, record);
  else saveRemoteRun(state, record);
  const folder = remoteRunFolder(state, record.id);
  await fetchWorkAndDelete(state, { record, folder, env: envForGateway(env, record.gateway) });
}

/** Downloads the work, and returns `false` if the sandbox has gone. */
async function fetchWork(target: SshTarget, work: PendingWork): Promise<boolean> {
  const { downloadChanges } = await import("./download.ts");
  try {
    await retryOnGateway(() => downloadChanges(target, work.trees));
  } catch (error) {
    debug.dropped("download the work")(error);
    if (!(await isOnGateway(target))) return false;
    // Start the sandbox, in case someone stopped it.
    const start = runOpenShell(target.env, ["sandbox", "start", target.record.name]);
    const started = await start.catch(debug.dropped("start the sandbox again"));
    if (started === undefined) throw error;
    await downloadChanges(target, work.trees);
  }
  return true;
}

function forgetWork(state: StateFolder, record: RemoteRunRecord): void {
  if (record.work?.marker) rmSync(record.work.marker, { force: true });
  record.work = undefined;
  saveRemoteRun(state, record);
}

async function deleteSandbox(target: SshTarget): Promise<void> {
  try {
    await runOpenShell(target.env, ["sandbox", "delete", target.record.name]);
  } catch (error) {
    if (await isOnGateway(target)) throw error;
    debug.dropped("delete a sandbox that is gone")(error);
  }
}

/** Looks for the run's label, because a sandbox of the same name may be someone else's. */
async function isOnGateway({ env, record }: SshTarget): Promise<boolean> {
  const args = ["sandbox", "list", "--selector", `${RUN_ID_LABEL}=${record.id}`];
  const sandboxes = await askOpenShell(env, args, sandboxListSchema);
  return sandboxes.length > 0;
}
