import { isIP } from "node:net";
import { INSIDE } from "../../../common/inside.ts";
import type { Context } from "../../../config/context.ts";
import type { Upstream } from "../../../model-proxy/upstream.ts";
import type { Network } from "../../../network/open.ts";
import { covers, isLocalhost, portsOf, type Rule, targetOfUrl } from "../../../network/rule.ts";
import type { Endpoint } from "../../../runtime/openshell/policy.ts";
import type { Extras } from "../../../runtime/openshell/runtime.ts";
import type { SessionPlan } from "../../../session/session.ts";
import { isWithin } from "../../../workspace/fs/paths.ts";

/**
 * The model's endpoint and key, where OpenShell is to hold the key. This machine keeps it when only it can reach the
 * model, or when the agent may reach that host too, and so could use the provider without passing the gate.
 */
export function modelFor(
  { config }: Context,
  upstream: Upstream | undefined,
  allowed: Rule[],
): Extras["model"] {
  const target = upstream && targetOfUrl(upstream.baseUrl);
  if (!target || !upstream.credential || config.openshell.keys === "host") return undefined;
  if (isLoopback(target.host) || allowed.some((rule) => covers(rule, target))) return undefined;
  return { ...target, key: upstream.credential.value };
}

/** The allowed hosts for OpenShell's policy. This machine's own ports are carried by the channel. */
export function hostsFor(allowed: Rule[], model?: Endpoint): Endpoint[] {
  return allowed
    .filter(({ host }) => !isLoopback(host))
    .flatMap((rule) => portsOf(rule).map((port) => ({ host: rule.host, port })))
    .filter((endpoint) => !(model && covers(endpoint, model)));
}

/** Leaves out this machine's proxy and certificates, so that OpenShell's own apply. */
export function withoutHostEgress(plan: SessionPlan, { mounts }: Network): SessionPlan {
  const isOurs = (value: string): boolean =>
    value === `http://127.0.0.1:${INSIDE.ports.egress}` ||
    mounts.some(({ target }) => isWithin(target, value));
  const env = Object.fromEntries(Object.entries(plan.env).filter(([, value]) => !isOurs(value)));
  // MCP servers start with an empty environment, and keep to this machine's proxy.
  const unused = Object.keys(plan.mcpServers ?? {}).length > 0 ? [] : mounts;
  return {
    ...plan,
    env,
    box: { ...plan.box, mounts: plan.box.mounts.filter((mount) => !unused.includes(mount)) },
  };
}

function isLoopback(host: string): boolean {
  return isLocalhost(host) || host === "0.0.0.0" || (isIP(host) === 4 && host.startsWith("127."));
}
