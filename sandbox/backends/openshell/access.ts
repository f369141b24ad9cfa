import { isIP } from "node:net";
import type { Context } from "../../../config/context.ts";
import type { Upstream } from "../../../model-proxy/upstream.ts";
import { covers, type HostRule, isLocalhost, portsOf, targetOfUrl } from "../../../network/rule.ts";
import type { PolicyEndpoint } from "../../../runtime/openshell/policy.ts";
import type { ProviderEndpoint } from "../../../runtime/openshell/start.ts";

/** Gives the model's address and key if OpenShell is to hold the key, and not this machine. */
export function chooseProviderEndpoint(
  { config }: Context,
  upstream: Upstream | undefined,
  allowed: HostRule[],
): ProviderEndpoint | undefined {
  if (config.openshell.keys === "host" || !upstream?.credential) return undefined;
  const address = targetOfUrl(upstream.baseUrl);
  // Only this machine can reach its own loopback.
  if (!address || isLoopback(address.host)) return undefined;
  // An agent that may reach the model's host could use the provider without passing the gate.
  if (allowed.some((rule) => covers(rule, address))) return undefined;
  const { header, value } = upstream.credential;
  return { ...address, key: { header, value } };
}

/** Lists the allowed hosts for OpenShell's policy. The channel carries this machine's own ports. */
export function policyEndpointsFor(allowed: HostRule[], model?: PolicyEndpoint): PolicyEndpoint[] {
  const endpoints = allowed
    .filter(({ host }) => !isLoopback(host))
    .flatMap((rule) => portsOf(rule).map((port) => ({ host: rule.host, port })));
  if (!model) return endpoints;
  return endpoints.filter((endpoint) => !covers(endpoint, model));
}

function isLoopback(host: string): boolean {
  if (isIP(host) === 4) return host.startsWith("127.") || host === "0.0.0.0";
  return isLocalhost(host);
}
