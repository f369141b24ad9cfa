import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { INSIDE } from "../common/inside.ts";
import type { Env, Paths } from "../common/paths.ts";
import type { Mount } from "../runtime/types.ts";
import { shareCertificates } from "./certificates.ts";
import { openGrants } from "./grants.ts";
import { openLoopback, type PortChannel } from "./loopback.ts";
import type { EgressPolicy } from "./policy.ts";
import type { Refused } from "./refusal.ts";
import { type RefusalListeners, RefusalLog } from "./refusal-log.ts";
import type { Registries } from "./registries.ts";
import { type HostRule, parseRule } from "./rule.ts";
import type { NetworkMode, NetworkSettings } from "./schema.ts";
import type { System } from "./system.ts";

const debug = debugLog("network");

export interface NetworkOptions extends RefusalListeners {
  sandbox: string;
  /** Where to keep the allowed hosts while it is open. */
  grantsFile: string;
  /**
   * The folder that the agent can write to. No package client is run from it. Default: the current
   * one.
   */
  project?: string;
  /** Default: the configuration's. */
  mode?: NetworkMode;
  allowHosts?: readonly string[];
  publish?: readonly string[];
  hostPorts?: readonly string[];
}

/** One sandbox's way to everything but the model. */
export interface Network {
  mode: NetworkMode;
  /** The channel's `egress` service. */
  accept(connection: Duplex): void;
  /** Points the package clients inside at the host's mirrors. Never a credential. */
  env: Record<string, string>;
  /** What a program needs to go through this machine's proxy: its address and the host's CAs. */
  proxy: { env: Record<string, string>; mounts: Mount[] };
  /** The rules in force now. */
  policy(): EgressPolicy;
  /** Tells the user something about the network. */
  notify(line: string): void;
  /** Starts carrying ports. Wait for it before starting the agent. */
  attach(channel: PortChannel): Promise<void>;
  /** The hosts that are allowed by name now: grants and registries. */
  allowed(): HostRule[];
  /** Calls `listener` whenever `allowed()` may have changed. */
  onChange(listener: () => void): void;
  /** Records a refusal that the runtime made. */
  report(refused: Refused): void;
  close(): void;
}

const PROXY_URL = `http://127.0.0.1:${INSIDE.ports.egress}`;
const PROXY_VARIABLES = {
  http_proxy: PROXY_URL,
  https_proxy: PROXY_URL,
  HTTP_PROXY: PROXY_URL,
  HTTPS_PROXY: PROXY_URL,
};

const LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0";
const CLIENT_VARIABLES = {
  no_proxy: LOOPBACK,
  NO_PROXY: LOOPBACK,
  NODE_USE_ENV_PROXY: "1",
  // Their checks for a newer release would show up as refusals that the user did not cause.
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

/**
 * Checks the options and binds published ports. The proxy itself is loaded by the first connection
 * to it.
 */
export async function openNetwork(
  context: { env: Env; paths: Paths; config: { network: NetworkSettings } },
  options: NetworkOptions,
  system?: System,
): Promise<Network> {
  const { env, paths, config } = context;
  const { sandbox, project = process.cwd(), mode = config.network.mode, allowHosts = [] } = options;
  const initial = [...config.network.allow, ...allowHosts].map(parseRule);
  let registries: Registries = { targets: [], env: {}, trust: {} };
  if (mode !== "strict") {
    const { findRegistries } = await import("./registries.ts");
    registries = await findRegistries(env, project, paths.state);
  }
  const certificates = await shareCertificates({ ...registries.trust, ...env }, paths.state);
  const grants = openGrants(options.grantsFile, initial);
  const allowed = (): HostRule[] => [...grants.current(), ...registries.targets];
  const loopback = await openLoopback({ ...options, allowed }).catch((error) => {
    grants.close();
    throw error;
  });

  const log = new RefusalLog(sandbox, options);
  const block = config.network.block.map(parseRule);
  const privateHosts = config.network.private_hosts.map(parseRule);
  const policy = (): EgressPolicy => ({
    mode,
    granted: [...grants.current(), ...loopback.forwarded],
    registries: registries.targets,
    block,
    privateHosts,
  });
  let proxy: Promise<(connection: Duplex) => void> | undefined;

  return {
    mode,
    accept(connection) {
      proxy ??= import("./proxy.ts").then(({ createEgressProxy }) =>
        createEgressProxy({
          policy,
          env,
          system,
          refuse: (why) => log.add(why),
          explain: () => log.takeRecent(),
        }),
      );
      proxy
        .then((accept) => {
          if (!connection.destroyed) accept(connection);
        })
        .catch((error: unknown) => {
          debug.dropped("start the egress proxy")(error);
          connection.destroy();
        });
    },
    env: { ...CLIENT_VARIABLES, ...registries.env },
    proxy: { env: { ...PROXY_VARIABLES, ...certificates.env }, mounts: certificates.mounts },
    policy,
    notify: options.notify,
    attach(channel) {
      grants.onChange(loopback.refresh);
      return loopback.attach(channel);
    },
    allowed,
    onChange: grants.onChange,
    report(refused) {
      log.add(refused);
    },
    close() {
      loopback.close();
      grants.close();
    },
  };
}
