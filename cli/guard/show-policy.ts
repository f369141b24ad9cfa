import { stringify } from "yaml";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import type { Context } from "../../config/context.ts";
import type { Provider } from "../../harnesses/types.ts";
import { resolveUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { findRegistries } from "../../network/registries.ts";
import { parseRule } from "../../network/rule.ts";
import { IMAGE_USER } from "../../runtime/openshell/create.ts";
import { describeOpenShellPolicy } from "../../runtime/openshell/policy.ts";
import {
  chooseProviderEndpoint,
  policyEndpointsFor,
} from "../../sandbox/backends/openshell/access.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { print, printJson } from "../output.ts";

const debug = debugLog("openshell");

/** Prints the policy of a run whose project is uploaded. It asks no gateway, and needs no key. */
export async function showPolicy(
  context: Context,
  options: { json?: boolean; connector?: string },
): Promise<void> {
  const { config, env, paths } = context;
  const { harness } = await resolveTarget(
    context,
    options.connector ?? config.openshell.harnesses[0] ?? "shell",
  );
  const allowed = config.network.allow.map(parseRule);
  if (config.network.mode !== "strict") {
    const registries = await findRegistries(env, process.cwd(), paths.state);
    allowed.push(...registries.targets);
  }
  const model = chooseProviderEndpoint(context, likelyUpstream(harness.providers, env), allowed);
  const access = {
    hosts: policyEndpointsFor(allowed, model),
    model: model && { ...model, provider: "sandbox-RUN" },
  };
  const policy = describeOpenShellPolicy({ user: IMAGE_USER, mounts: [] }, access);
  if (options.json) printJson(policy);
  else print(stringify(policy).trimEnd());
}

/** Finds the model service that a run would use. With no key at hand, it supposes one. */
function likelyUpstream(providers: Provider[], env: Env): Upstream | undefined {
  const variable = providers[0]?.credentials[0]?.variable;
  if (!variable) return undefined;
  try {
    return resolveUpstream(providers, env);
  } catch (error) {
    debug.dropped("find the model service")(error);
    return resolveUpstream(providers, { ...env, [variable]: "unset" });
  }
}
