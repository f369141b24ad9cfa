import { join } from "node:path";
import type { Defer } from "../../common/scope.ts";
import { newRunId } from "../../common/state-folder.ts";
import type { Harness } from "../../harnesses/types.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { openNetwork } from "../../network/open.ts";
import type { ImageUnderTest } from "../../verify/types.ts";
import { vendorAccess } from "../run/model-access.ts";
import type { FreshCheck } from "./check.ts";

/** The way to the user's own account: the model proxy, or else the hosts of the agent's vendor. */
export async function openLiveModel(
  { context, notify }: FreshCheck,
  harness: Harness,
  defer: Defer,
): Promise<ImageUnderTest["live"]> {
  if (harness.providers.length > 0) {
    return { upstream: resolveUpstream(harness.providers, context.env) };
  }
  const { env, hosts, notices } = vendorAccess(harness, context.env);
  notices.forEach(notify);
  const network = await openNetwork(context, {
    sandbox: "check",
    grantsFile: join(context.paths.state.network, `check-${newRunId()}.jsonl`),
    mode: "strict",
    allowHosts: hosts,
    notify,
  });
  defer(network.close);
  return { network, env };
}
