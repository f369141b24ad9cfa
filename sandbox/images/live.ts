import { randomBytes } from "node:crypto";
import { notify } from "../../cli/output.ts";
import type { Defer } from "../../common/scope.ts";
import type { Context } from "../../config/context.ts";
import type { Harness } from "../../harnesses/types.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { openNetwork } from "../../network/open.ts";
import type { Subject } from "../../verify/types.ts";
import { accountAccess } from "../run/account.ts";

/** The way to the user's own account: the model proxy, or for an agent with no provider its vendor's hosts. */
export async function openLive(
  context: Context,
  harness: Harness,
  defer: Defer,
): Promise<Subject["live"]> {
  if (harness.providers.length > 0)
    return { upstream: resolveUpstream(harness.providers, context.env), env: {} };
  const { env, hosts, notices } = accountAccess(harness, context.env);
  notices.forEach(notify);
  const sandbox = `check-${randomBytes(5).toString("hex")}`;
  const network = await openNetwork(context, {
    sandbox,
    mode: "strict",
    allowHosts: hosts,
    notify,
  });
  defer(network.close);
  return { egress: network.accept, mounts: network.mounts, env: { ...network.env, ...env } };
}
