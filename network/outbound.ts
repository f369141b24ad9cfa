import { isIP, type Socket } from "node:net";
import type { Env } from "../common/paths.ts";
import { type EgressPolicy, judgeAddresses, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { type HostPort, isLocalhost, LOCALHOST_ADDRESSES, readRule } from "./rule.ts";
import type { System } from "./system.ts";
import { dialUpstream, tunnelThrough, type UpstreamProxy, upstreamFor } from "./upstream-proxy.ts";

export interface Outbound {
  socket: Socket;
  /** Set when the socket leads to the host's proxy, which wants a plain request's whole URL. */
  via?: UpstreamProxy;
}

/** The one way out: judge the name, resolve it once, judge the addresses, and dial those. Throws `Refused`. */
export async function openOutbound(
  target: HostPort,
  scheme: "http" | "https",
  { policy, system, env }: { policy: EgressPolicy; system: System; env: Env },
): Promise<Outbound> {
  const standing = judgeName(policy, target);
  if (standing instanceof Refused) throw standing;
  const proxy = upstreamFor(target, scheme, env);
  const found = await addressesOf(target.host, system).catch((error) => {
    // Behind a company's proxy, the host often has no outside DNS.
    if (!proxy) throw error;
    if (standing === "open")
      throw new Refused(target, "the host cannot resolve it, so its address is unchecked");
    return undefined;
  });
  const addresses = found ? judgeAddresses(policy, target, found, system.interfaces()) : [];
  if (addresses instanceof Refused) throw addresses;
  if (!proxy) return { socket: await system.dial(addresses, target.port) };

  const socket = await dialUpstream(proxy, system, env);
  // A proxy resolves a name again. It gets the names that the user chose, and for the agent's choices the address.
  if (standing !== "open" && scheme === "http") return { socket, via: proxy };
  const host =
    standing === "open"
      ? (addresses.find((address) => isIP(address) === 4) ?? addresses[0])
      : undefined;
  return { socket: await tunnelThrough(socket, proxy, { ...target, host: host ?? target.host }) };
}

async function addressesOf(host: string, system: System): Promise<readonly string[]> {
  if (isIP(host)) return [host];
  if (isLocalhost(host)) return LOCALHOST_ADDRESSES;
  const addresses = (await system.resolve(host)).flatMap(
    (address) => readRule(address)?.host ?? [],
  );
  if (addresses.length === 0) throw new Error("it has no address");
  return [...new Set(addresses)];
}
