import { isIP, type Socket } from "node:net";
import { debugLog } from "../common/debug.ts";
import type { Env } from "../common/paths.ts";
import { type EgressPolicy, judgeAddresses, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { formatRule, type HostPort, isLocalhost, LOCALHOST_ADDRESSES, readRule } from "./rule.ts";
import type { System } from "./system.ts";
import { dialUpstream, tunnelThrough, type UpstreamProxy, upstreamFor } from "./upstream-proxy.ts";

const debug = debugLog("egress");

export interface Outbound {
  socket: Socket;
  /** Set when the socket leads to the host's proxy, which wants a plain request's whole URL. */
  via?: UpstreamProxy;
}

/**
 * Opens a connection for the agent. It judges the name, resolves it once, judges the addresses, and
 * dials those. It throws `Refused` if the policy says no.
 */
export async function openOutbound(
  target: HostPort,
  scheme: "http" | "https",
  { policy, system, env }: { policy: EgressPolicy; system: System; env: Env },
): Promise<Outbound> {
  const reason = judgeName(policy, target);
  if (reason instanceof Refused) throw reason;
  const isAgentsChoice = reason === "open";
  const proxy = upstreamFor(target, scheme, env);
  const resolved = await resolveHost(target.host, system).catch((error: unknown) => {
    if (!proxy) throw error;
    // Behind a company's proxy, the host often has no outside DNS.
    debug.dropped(`resolve ${target.host}`)(error);
    if (!isAgentsChoice) return undefined;
    throw new Refused(target, "the host cannot resolve it, so its address is unchecked");
  });
  const addresses = resolved ? judgeAddresses(policy, target, resolved, system.interfaces()) : [];
  if (addresses instanceof Refused) throw addresses;
  debug(`allowed ${formatRule(target)} (${reason})`);
  if (!proxy) return { socket: await system.dial(addresses, target.port) };

  const socket = await dialUpstream(proxy, system, env);
  if (isAgentsChoice) {
    // The proxy gets the address that was judged, because it would resolve a name again.
    const [host = target.host] = [...addresses.filter((one) => isIP(one) === 4), ...addresses];
    return { socket: await tunnelThrough(socket, proxy, { ...target, host }) };
  }
  if (scheme === "http") return { socket, via: proxy };
  return { socket: await tunnelThrough(socket, proxy, target) };
}

async function resolveHost(host: string, system: System): Promise<readonly string[]> {
  if (isIP(host)) return [host];
  if (isLocalhost(host)) return LOCALHOST_ADDRESSES;
  const answers = await system.resolve(host);
  const addresses = answers.flatMap((address) => readRule(address)?.host ?? []);
  if (addresses.length === 0) throw new Error("it has no address");
  return [...new Set(addresses)];
}
