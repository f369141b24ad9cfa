import { isIP } from "node:net";
import type { Context } from "../../../config/context.ts";
import type { Upstream } from "../../../model-proxy/upstream.ts";
import { covers, type HostRule, isLocalhost, portsOf, targetOfUrl } from "../../../network/rule.ts";
import type { PolicyEndpoint } from "../../../runtime/openshell/policy.ts";
import type { GatewayStartOptions } from "../../../runtime/openshell/start.ts";

/**
 * The model's endpoint and key, where OpenShell is to hold the key. This machine keeps it when only it can reach the
 * model, or when the agent may reach that host too, and so could use the provider without passing the gate.
 */
export function chooseProviderEndpoint(
  { config }: Context,
  upstream: Upstream | undefined,
  allowed: HostRule[],
): GatewayStartOptions["model"] {
  const target = upstream && targetOfUrl(upstream.baseUrl);
  if (!target || !upstream.credential || config.openshell.keys === "host") return undefined;
  if (isLoopback(target.host) || allowed.some((rule) => covers(rule, target))) return undefined;
  return { ...target, key: upstream.credential.value };
}

/** The allowed hosts for OpenShell's policy. This machine's own ports are carried by the channel. */
export function policyEndpointsFor(allowed: HostRule[], model?: PolicyEndpoint): PolicyEndpoint[] {
  return allowed
    .filter(({ host }) => !isLoopback(host))
    .flatMap((rule) => portsOf(rule).map((port) => ({ host: rule.host, port })))
    .filter((endpoint) => !(model && covers(endpoint, model)));
}

function isLoopback(host: string): boolean {
  return isLocalhost(host) || host === "0.0.0.0" || (isIP(host) === 4 && host.startsWith("127."));
}
