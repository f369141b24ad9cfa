import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SandboxError, usageError } from "../../common/errors.ts";
import { packagePath } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { startWatchdog } from "../../common/watchdog.ts";
import type { Box, BoxSpec } from "../types.ts";
import { accountMount, writeAccount } from "./account.ts";
import { openChannel } from "./channel.ts";
import { fetchWorkAndDelete } from "./clean-up.ts";
import { openshell } from "./cli.ts";
import { creationArguments, IMAGE_USER } from "./create.ts";
import { prepareExec, type StartProcess } from "./exec.ts";
import type { Gateway } from "./gateway.ts";
import { agentFolders, describePolicy, type PolicyEndpoint } from "./policy.ts";
import { createProvider } from "./provider.ts";
import {
  ownedByThisProcess,
  type RemoteRunRecord,
  remoteRunFolder,
  saveRemoteRun,
} from "./remote-run.ts";
import { retry } from "./retry.ts";
import { OPENSHELL_SCRIPTS, runInside, type SshTarget, untilShared } from "./ssh.ts";

/** What a run adds to the sandbox that the hook check gets. */
export interface GatewayStartOptions {
  hosts?: PolicyEndpoint[];
  /** The key becomes a provider that is bound to this endpoint. */
  model?: PolicyEndpoint & { key: string };
  /** Fills the sandbox while the connection to it opens. */
  fill?(link: SshTarget): Promise<void>;
}

export interface OpenShellBox extends Box {
  link: SshTarget;
  /** Replaces the hosts that every program may reach. */
  setHosts(hosts: PolicyEndpoint[]): Promise<void>;
}

/** OpenShell itself gives up after five minutes without progress; pulling a large image can take longer in all. */
const CREATE_TIMEOUT_MS = 30 * 60_000;

/** Starts one sandbox on an OpenShell gateway. */
export async function startOnGateway(
  gateway: Gateway,
  state: StateFolder,
  asked: BoxSpec,
  extras: GatewayStartOptions = {},
): Promise<OpenShellBox> {
  const { env, address } = gateway;
  const { id, name } = asked;
  const model = extras.model && { ...extras.model, provider: `sandbox-${id}` };
  const claim: RemoteRunRecord = {
    version: 1,
    id,
    name,
    owner: ownedByThisProcess(),
    gateway: address,
    provider: model?.provider,
  };
  const folder = remoteRunFolder(state, id);
  const link: SshTarget = { claim, folder, env };
  saveRemoteRun(state, claim);
  const dismiss = startWatchdog([packagePath("dist", "reclaim.cjs"), state.root, id], env);

  // Without mounts the ids mean nothing outside, and OpenShell refuses root's.
  const isMounted = asked.mounts.length > 0;
  const spec = isMounted
    ? { ...asked, mounts: [...asked.mounts, accountMount(folder)] }
    : { ...asked, user: IMAGE_USER };
  const policyFile = join(folder, "policy.yaml");
  const writePolicy = (hosts: PolicyEndpoint[]): void =>
    writeFileSync(policyFile, JSON.stringify(describePolicy(spec, { hosts, model })));
  const folders = agentFolders(describePolicy(spec, { hosts: [] }));

  /** The way in for the first process, opened during the upload. */
  const prepared: StartProcess[] = [];
  let created = false;
  let channel: Box["channel"] | undefined;
  let removal: Promise<void> | undefined;
  const remove = (): Promise<void> => {
    // The end of the channel ends the agent at once. A download does that itself, and is quicker on this connection.
    if (!claim.work) channel?.destroy();
    const refreshed = gateway.refresh();
    removal ??= fetchWorkAndDelete(state, link, created).finally(() => {
      channel?.destroy();
      dismiss();
      return refreshed;
    });
    return removal;
  };

  try {
    writePolicy(extras.hosts ?? []);
    if (model) await createProvider(gateway, model.provider, model.key, folder);
    await openshell(
      env,
      creationArguments(spec, claim, policyFile, gateway.local),
      CREATE_TIMEOUT_MS,
    );
    created = true;
    const opening = retry(async () => {
      channel = await openChannel(link);
    });
    link.shared = untilShared(link, opening);
    const preparing = opening.then(() => prepared.push(prepareExec(link, folders, false)));
    const steps = [preparing, extras.fill?.(link), isMounted && writeAccount(link, spec.user)];
    for (const step of await Promise.allSettled(steps))
      if (step.status === "rejected") throw step.reason;
  } catch (error) {
    // What cannot be removed now keeps its claim, for `prune`.
    await remove().catch(() => {});
    throw created ? error : explained(error, asked);
  }

  return {
    link,
    channel: channel as Box["channel"],
    remove,
    async exec(process) {
      const start = process.terminal ? undefined : prepared.pop();
      return (start ?? prepareExec(link, folders, process.terminal !== undefined))(process);
    },
    // SIGHUP is for shells at their prompt. Sent at once, it would cut short the others' clean-up.
    interrupt: async () =>
      void (await runInside(
        link,
        `${OPENSHELL_SCRIPTS}/halt TERM; sleep 1; ${OPENSHELL_SCRIPTS}/halt HUP`,
      ).catch(() => {})),
    async setHosts(hosts) {
      writePolicy(hosts);
      await retry(() => openshell(env, ["policy", "set", name, "--policy", policyFile]));
    },
  };
}

function explained(cause: unknown, { name, imageId }: BoxSpec): unknown {
  const message = messageOf(cause);
  if (message.includes(`'${name}' already exists`)) {
    return usageError(
      `The gateway has a sandbox named ${name}.`,
      "Choose another name with --name",
    );
  }
  if (message.includes("enable_bind_mounts")) {
    return new SandboxError(message, {
      fix: "The gateway no longer allows mounts. Run again, to upload",
      cause,
    });
  }
  if (!imageId.startsWith("sha256:") || !/pull|image.*not (found|present)/i.test(message))
    return cause;
  const fix =
    "If the gateway has another engine, push the image with `sandbox image push`, and run it by digest";
  return new SandboxError(message, { fix, cause });
}
