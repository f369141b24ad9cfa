import { isIP } from "node:net";
import { type AddressKind, classifyAddress } from "./addresses.ts";
import { BLOCK_LIST } from "./block-list.ts";
import { Refused } from "./refusal.ts";
import { covers, coversHost, type HostPort, type HostRule } from "./rule.ts";
import type { NetworkMode } from "./schema.ts";

export interface EgressPolicy {
  mode: NetworkMode;
  /** What the user allowed: in the configuration, by flag, or with `sandbox allow`. */
  granted: readonly HostRule[];
  /** What the machine's package clients use. Empty in `strict`. */
  registries: readonly HostRule[];
  block: readonly HostRule[];
  privateHosts: readonly HostRule[];
}

/** Why a target may be reached. */
export type AllowReason = "registry" | "granted" | "open";

/**
 * Judges a target by its name alone. It comes before any lookup, so a refused name never reaches
 * DNS.
 */
export function judgeName(policy: EgressPolicy, target: HostPort): AllowReason | Refused {
  if (policy.registries.some((rule) => covers(rule, target))) return "registry";
  if (policy.granted.some((rule) => covers(rule, target))) return "granted";
  if (policy.mode !== "open")
    return new Refused(target, `it is not allowed in network mode ${policy.mode}`);
  const listed = blockedAs(target.host, policy.block);
  if (listed) return new Refused(target, `it is ${listed}`);
  return "open";
}

const DESCRIPTIONS: Readonly<Record<AddressKind, string>> = {
  public: "a public address",
  private: "a private address",
  host: "an address of the host itself",
  metadata: "a link-local or cloud metadata address, which can hand out credentials",
  reserved: "a reserved address",
};

/** Those of an allowed target's addresses that may be dialled: at least one. */
export function judgeAddresses(
  policy: EgressPolicy,
  target: HostPort,
  addresses: readonly string[],
  interfaces: readonly string[],
): string[] | Refused {
  const kinds = reachableKinds(policy, target);
  const grants = [...policy.granted, ...policy.registries];
  const passes = (host: string): boolean =>
    kinds.includes(classifyAddress(host, interfaces)) ||
    grants.some((rule) => covers(rule, { host, port: target.port }));
  const usable = addresses.filter(passes);
  if (usable.length > 0) return usable;
  const [first = target.host] = addresses;
  const verb = isIP(target.host) ? "is" : `resolves to ${first},`;
  return new Refused(target, `it ${verb} ${DESCRIPTIONS[classifyAddress(first, interfaces)]}`, {
    ...target,
    host: first,
  });
}

/** Names that public DNS does not serve, so that no outsider decides where they lead. */
const PRIVATE_NAME = /^[^.:]+$|\.(internal|local|lan|corp|home|home\.arpa)$/;

/**
 * The kinds of address that a target may resolve to. Allowing a public name does not open the
 * private network, because whoever runs its DNS can point it anywhere.
 */
function reachableKinds(policy: EgressPolicy, target: HostPort): AddressKind[] {
  const reason = judgeName(policy, target);
  if (reason === "registry") return ["public", "private", "host"];
  const isGrantedPrivateName = reason === "granted" && PRIVATE_NAME.test(target.host);
  const isListedAsPrivate = policy.privateHosts.some((rule) => coversHost(rule, target.host));
  if (isGrantedPrivateName || isListedAsPrivate) return ["public", "private"];
  return ["public"];
}

function blockedAs(host: string, block: readonly HostRule[]): string | undefined {
  const under = (domain: string): boolean => `.${host}`.endsWith(`.${domain}`);
  if (block.some((rule) => under(rule.host) || coversHost(rule, host)))
    return "listed in network.block";
  return Object.entries(BLOCK_LIST).find(([, domains]) =>
    domains.trim().split(/\s+/).some(under),
  )?.[0];
}
