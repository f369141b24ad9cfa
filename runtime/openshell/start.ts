import type { Duplex } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import { once } from "../../common/once.ts";
import { packagePath } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { startWatchdog } from "../../common/watchdog.ts";
import type { Box, BoxSpec } from "../types.ts";
import { accountMount, writeAccount } from "./account.ts";
import { connectToRelay } from "./channel.ts";
import { fetchWorkAndDelete } from "./clean-up.ts";
import { runOpenShell, withFileForCli } from "./cli.ts";
import { createOnGateway, IMAGE_USER } from "./create.ts";
import { prepareExec, type StartProcess } from "./exec.ts";
import type { Gateway } from "./gateway.ts";
import {
  agentFolders,
  describeOpenShellPolicy,
  type OpenShellPolicy,
  type PolicyEndpoint,
} from "./policy.ts";
import { createProvider, type ProviderKey } from "./provider.ts";
import {
  ownedByThisProcess,
  type RemoteRunRecord,
  remoteRunFolder,
  saveRemoteRun,
} from "./remote-run.ts";
import { retryOnGateway } from "./retry.ts";
import { OPENSHELL_SCRIPTS, runInside, type SshTarget, waitForRelayConnection } from "./ssh.ts";

const debug = debugLog("openshell");

/** A model service whose key OpenShell is to hold, in a provider that is bound to it. */
export type ProviderEndpoint = PolicyEndpoint & { key: ProviderKey };

export interface GatewayStartOptions {
  /** The hosts that every program may reach. */
  hosts?: PolicyEndpoint[];
  model?: ProviderEndpoint;
  /** Sends files in, while the relay starts. */
  upload?(target: SshTarget): Promise<void>;
}

export interface OpenShellBox extends Box {
  target: SshTarget;
  /** Replaces the hosts that every program may reach. */
  setHosts(hosts: PolicyEndpoint[]): Promise<void>;
}

/** Starts one sandbox on an OpenShell gateway. A failure removes what was made. */
export async function startOnGateway(
  gateway: Gateway,
  state: StateFolder,
  asked: BoxSpec,
  options: GatewayStartOptions = {},
): Promise<OpenShellBox> {
  const { env, address } = gateway;
  const { id, name } = asked;
  const model = options.model && { ...options.model, provider: `sandbox-${id}` };
  const record: RemoteRunRecord = {
    version: 1,
    id,
    name,
    owner: ownedByThisProcess(),
    gateway: address,
    provider: model?.provider,
  };
  const target: SshTarget = { record, folder: remoteRunFolder(state, id), env };
  saveRemoteRun(state, record);
  const stopWatchdog = startWatchdog([packagePath("dist", "reclaim.cjs"), state.root, id], env);

  const spec = withAccount(asked, target.folder);
  const policyFor = (hosts: PolicyEndpoint[]): OpenShellPolicy =>
    describeOpenShellPolicy(spec, { hosts, model }, gateway.driver);
  const folders = agentFolders(policyFor([]));
  let wasCreated = false;
  let channel: Duplex | undefined;
  /** The ssh session for the first process, which is opened during the upload. */
  let firstProcess: StartProcess | undefined;

  async function connect(): Promise<Duplex> {
    channel = await retryOnGateway(() => connectToRelay(target));
    firstProcess = prepareExec(target, folders);
    return channel;
  }

  async function start(): Promise<Duplex> {
    if (model) await createProvider(gateway, model.provider, model.key);
    await createOnGateway(gateway, spec, record, policyFor(options.hosts ?? []));
    wasCreated = true;
    const connecting = connect();
    target.relayConnected = waitForRelayConnection(target, connecting);
    const steps = [connecting, options.upload?.(target)];
    if (spec.mounts.length > 0) steps.push(writeAccount(target, spec.user));
    // Let every step end before one's failure removes the sandbox.
    await Promise.allSettled(steps);
    await Promise.all(steps);
    return connecting;
  }

  const remove = once(async () => {
    // Closing the channel ends the agent. A download does that itself, and shares the connection.
    if (!record.work) channel?.destroy();
    const refreshing = gateway.refreshFeatures();
    try {
      await fetchWorkAndDelete(state, target, wasCreated);
    } finally {
      channel?.destroy();
      stopWatchdog();
      await refreshing;
    }
  });

  return {
    channel: await start().catch(async (error: unknown) => {
      // What cannot be removed now keeps its record, for `prune`.
      await remove().catch(debug.dropped("remove a sandbox that did not start"));
      throw error;
    }),
    target,
    remove,
    async exec(process) {
      const startProcess = firstProcess ?? prepareExec(target, folders);
      firstProcess = undefined;
      return startProcess(process);
    },
    interrupt: () => interruptAgent(target),
    async setHosts(hosts) {
      await withFileForCli(env, policyFor(hosts), (file) =>
        retryOnGateway(() => runOpenShell(env, ["policy", "set", name, "--policy", file])),
      );
    },
  };
}

/** Chooses the agent's account. Without mounts its ids mean nothing outside, and may be root's. */
function withAccount(spec: BoxSpec, folder: string): BoxSpec {
  if (spec.mounts.length === 0) return { ...spec, user: IMAGE_USER };
  return { ...spec, mounts: [...spec.mounts, accountMount(folder)] };
}

/**
 * Sends SIGTERM, and SIGHUP for shells at their prompt once the others have had 1 s to clean up.
 */
async function interruptAgent(target: SshTarget): Promise<void> {
  const halt = `${OPENSHELL_SCRIPTS}/halt`;
  const script = `${halt} TERM; sleep 1; ${halt} HUP`;
  await runInside(target, script).catch(debug.dropped("interrupt the agent"));
}
