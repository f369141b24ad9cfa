import { setImmediate } from "node:timers/promises";
import { debugLog } from "../../../common/debug.ts";
import { messageOf, usageError } from "../../../common/errors.ts";
import type { Context } from "../../../config/context.ts";
import type { Network } from "../../../network/open.ts";
import { Refused } from "../../../network/refusal.ts";
import { covers } from "../../../network/rule.ts";
import { findEngine } from "../../../runtime/docker/engine.ts";
import { followDenials } from "../../../runtime/openshell/denials.ts";
import { connectGateway, type Gateway } from "../../../runtime/openshell/gateway.ts";
import type { PolicyEndpoint } from "../../../runtime/openshell/policy.ts";
import { type OpenShellBox, startOnGateway } from "../../../runtime/openshell/start.ts";
import type { Backend, BackendBox, BackendPlan } from "../../../session/backend.ts";
import type { BackendOptions } from "../registry.ts";
import { chooseProviderEndpoint, policyEndpointsFor } from "./access.ts";
import { routeThroughSandbox } from "./model-route.ts";
import { placeMounts } from "./mounts.ts";
import { openProject } from "./project.ts";

const debug = debugLog("openshell");

/** Sandboxes of an OpenShell gateway: its policy carries the egress, and the project goes in as it can. */
export async function openShellBackend(
  context: Context,
  { pids }: BackendOptions,
): Promise<Backend> {
  if (pids) {
    throw usageError(
      "--pids does not hold on OpenShell, whose gateway limits the processes.",
      "Set the gateway's sandbox_pids_limit, or use --runtime docker",
    );
  }
  const connecting = connectGateway(context.env, context.paths.state);
  // Look for the engine while the gateway answers. Only a local image needs one.
  const engine = setImmediate().then(() => findEngine(context.env));
  engine.catch(debug.dropped("find the engine"));
  const gateway = await connecting;
  const { address, version, driver } = gateway;
  const { keys } = context.config.openshell;

  return {
    name: "openshell",
    noun: "gateway",
    identity: JSON.stringify([address.server, address.workspace, version, driver, keys]),
    pullsByDigest: true,
    async engine() {
      if (gateway.local) return engine;
      throw usageError(
        `The gateway at ${address.server} cannot see this machine's images.`,
        "Build with --runtime docker, push with `sandbox image push HARNESS REF`, and give --image the digest it prints",
      );
    },
    openProject: (options) => openProject(context, gateway, options),
    start: (plan) => start(context, gateway, plan),
  };
}

async function start(context: Context, gateway: Gateway, plan: BackendPlan): Promise<BackendBox> {
  const { state } = context.paths;
  const { env, project: _placedBelow, network, model: upstream, ...spec } = plan;
  const allowed = network?.allowed() ?? [];
  const model = chooseProviderEndpoint(context, upstream, allowed);
  const hosts = policyEndpointsFor(allowed, model);
  const { mounts, notices, relocate, fill } = placeMounts(state, plan);
  const box = await startOnGateway(gateway, state, { ...spec, mounts }, { hosts, model, fill });
  const stopFollowing = network && followNetwork(box, network, hosts, model);

  const proxyEnv = relocate({ ...network?.env, ...network?.proxy.env });
  // No OpenShell policy can express `open`, so that mode goes through this machine's proxy.
  const egressEnv = network?.mode === "open" ? proxyEnv : network?.env;
  return {
    ...box,
    notices,
    env: { ...egressEnv, ...relocate(env) },
    proxyEnv,
    modelRoute: upstream && model && (() => routeThroughSandbox(box.link, upstream)),
    remove: () => box.remove().finally(stopFollowing),
  };
}

/** Reports OpenShell's refusals, and keeps its policy equal to the allowed hosts. Returns a way to stop. */
function followNetwork(
  box: OpenShellBox,
  network: Network,
  initialHosts: PolicyEndpoint[],
  model?: PolicyEndpoint,
): () => void {
  let hosts = initialHosts;
  let lastUpdate = Promise.resolve();

  async function update(): Promise<void> {
    const wanted = policyEndpointsFor(network.allowed(), model);
    if (JSON.stringify(wanted) === JSON.stringify(hosts) || box.channel.destroyed) return;
    await box.setHosts(wanted);
    hosts = wanted;
  }

  function queueUpdate(): void {
    lastUpdate = lastUpdate
      .then(update)
      .catch((error) => network.notify(`The allowed hosts are unchanged: ${messageOf(error)}`));
  }

  network.onChange(queueUpdate);
  queueUpdate();
  return followDenials(box.link, (target) => {
    if (model && covers(model, target)) {
      network.report(new Refused(target, "the model is reached only through the gate", null));
    } else {
      network.report(new Refused(target, "OpenShell's policy does not allow it"));
    }
  });
}
