import type { Context } from "../../config/context.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import type { Backend } from "../../session/backend.ts";
import { dockerBackend } from "./docker.ts";

export interface BackendOptions {
  /** Default: the configuration's. */
  runtime?: RuntimeName;
  /** A limit on processes that the user asked for. */
  pids?: number;
}

type OpenBackend = (context: Context, options: BackendOptions) => Promise<Backend>;

const BACKENDS: Record<RuntimeName, OpenBackend> = {
  async docker({ env }) {
    return dockerBackend(await findEngine(env));
  },
  async openshell(context, options) {
    const { openShellBackend } = await import("./openshell/backend.ts");
    return openShellBackend(context, options);
  },
};

/** Contacts the chosen engine or gateway. Throws `NO_RUNTIME` if it does not answer. */
export function openBackend(context: Context, options: BackendOptions = {}): Promise<Backend> {
  return BACKENDS[chooseRuntime(context, options.runtime)](context, options);
}

/** The runtime that the flag or the configuration names, or else OpenShell if it is set up. */
export function chooseRuntime({ config, env }: Context, flag?: RuntimeName): RuntimeName {
  return flag ?? config.runtime ?? (hasGateway(env) ? "openshell" : "docker");
}
