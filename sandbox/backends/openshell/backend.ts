import { setImmediate } from "node:timers/promises";
import { debugLog } from "../../../common/debug.ts";
import { messageOf, SandboxError, toSandboxError, usageError } from "../../../common/errors.ts";
import type { Context } from "../../../config/context.ts";
import type { Network } from "../../../network/open.ts";
import { Refused } from "../../../network/refusal.ts";
import { covers } from "../../../network/rule.ts";
import { findEngine } from "../../../runtime/docker/engine.ts";
import { followDenials } from "../../../runtime/openshell/denials.ts";
import { findGatewayEngine } from "../../../runtime/openshell/engine.ts";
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

type GatewayBox = BackendBox & OpenShellBox;

/** Runs sandboxes on an OpenShell gateway. Its policy carries the egress. */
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
  const usualEngine = setImmediate().then(() => findEngine(context.env));
  usualEngine.catch(debug.dropped("find the engine"));
  const gateway = await connecting;
  const { address, version, cliVersion, driver } = gateway;
  const { server, workspace } = address;
  const { keys } = context.config.openshell;

  return {
    name: "openshell",
    noun: "gateway",
    identity: JSON.stringify([server, workspace, version, cliVersion, driver, keys]),
    pullsByDigest: true,
    async engine() {
      if (gateway.local) return findGatewayEngine(driver, context.env, usualEngine);
      throw usageError(
        `The gateway at ${server} cannot see this machine's images.`,
        "Build with --runtime docker, push with `sandbox image push HARNESS REF`, and give --image the digest it prints",
      );
    },
    openProject: (options) => openProject(context, gateway, options),
    async start(plan) {
      try {
        if (!plan.checksModelRoute || keys === "host") return await start(context, gateway, plan);
        const { startWithProviderCheck } = await import("./provider-check.ts");
        return await startWithProviderCheck(gateway, plan, (one) => start(context, gateway, one));
      } catch (error) {
        throw withWarnings(error, gateway.warnings);
      }
    },
  };
}

async function start(context: Context, gateway: Gateway, plan: BackendPlan): Promise<GatewayBox> {
  const { state } = context.paths;
  const { id, name, imageId, user, limits, network, model: upstream } = plan;
  const allowed = network?.allowed() ?? [];
  const model = chooseProviderEndpoint(context, upstream, allowed);
  const hosts = policyEndpointsFor(allowed, model);
  const { mounts, notices, relocate, upload } = placeMounts(state, plan);
  const spec = { id, name, imageId, user, limits, mounts };
  const box = await startOnGateway(gateway, state, spec, { hosts, model, upload });
  const stopFollowing = network && followNetwork(box, network, hosts, model);

  const proxyEnv = relocate({ ...network?.env, ...network?.proxy.env });
  // No OpenShell policy can express `open`, so that mode goes through this machine's proxy.
  const egressEnv = network?.mode === "open" ? proxyEnv : network?.env;
  const started: GatewayBox = {
    ...box,
    notices: [...gateway.warnings, ...notices],
    env: { ...egressEnv, ...relocate(plan.env) },
    proxyEnv,
    remove: () => box.remove().finally(stopFollowing),
  };
  if (upstream && model) {
    started.model = { upstream, route: () => routeThroughSandbox(box.target, upstream) };
  }
  return started;
}

/** Adds the gateway's warnings to a failure, since an unknown version is its likeliest cause. */
function withWarnings(cause: unknown, warnings: string[]): unknown {
  if (warnings.length === 0) return cause;
  const { message, fix, code } = toSandboxError(cause);
  return new SandboxError([message, ...warnings].join(" "), { fix, code, cause });
}

/**
 * Reports OpenShell's refusals, and keeps its policy equal to the allowed hosts. Returns a function
 * that stops the reports.
 */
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
  return followDenials(box.target, (refused) => {
    if (model && covers(model, refused)) {
      network.report(new Refused(refused, "the model is reached only through the gate", null));
    } else {
      network.report(new Refused(refused, "OpenShell's policy does not allow it"));
    }
  });
}
