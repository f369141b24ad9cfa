import { stringify } from "yaml";
import type { Env } from "../../common/paths.ts";
import type { Context } from "../../config/context.ts";
import type { Provider } from "../../harnesses/types.ts";
import { resolveUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { findRegistries } from "../../network/registries.ts";
import { parseRule } from "../../network/rule.ts";
import { IMAGE_USER } from "../../runtime/openshell/create.ts";
import { describePolicy } from "../../runtime/openshell/policy.ts";
import {
  chooseProviderEndpoint,
  policyEndpointsFor,
} from "../../sandbox/backends/openshell/access.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { print, printJson } from "../output.ts";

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
  const registries =
    config.network.mode === "strict"
      ? []
      : (await findRegistries(env, process.cwd(), paths.state)).targets;
  const allowed = [...config.network.allow.map(parseRule), ...registries];
  const model = chooseProviderEndpoint(context, likelyUpstream(harness.providers, env), allowed);
  const access = {
    hosts: policyEndpointsFor(allowed, model),
    model: model && { ...model, provider: "sandbox-RUN" },
  };
  const policy = describePolicy({ user: IMAGE_USER, mounts: [] }, access);
  if (options.json) printJson(policy);
  else print(stringify(policy).trimEnd());
}

/** The model service that a run would use, or with no key at hand the one that it would use with a key. */
function likelyUpstream(providers: Provider[], env: Env): Upstream | undefined {
  const variable = providers[0]?.credentials[0]?.variable;
  if (!variable) return undefined;
  try {
    return resolveUpstream(providers, env);
  } catch {
    return resolveUpstream(providers, { ...env, [variable]: "unset" });
  }
}
