import { isIP } from "node:net";
import { debugLog } from "../../common/debug.ts";
import { oneLine } from "../../common/text.ts";
import type { Network } from "../../network/open.ts";
import { type EgressPolicy, judgeAddresses, judgeName } from "../../network/policy.ts";
import { Refused } from "../../network/refusal.ts";
import { formatRule, type HostPort, isLocalhost, targetOfUrl } from "../../network/rule.ts";

export type VendorNetwork = Pick<Network, "policy" | "report" | "notify">;

const debug = debugLog("model");

const NO_HOSTS: EgressPolicy = {
  mode: "strict",
  granted: [],
  registries: [],
  block: [],
  privateHosts: [],
};

/** A URL whose host every parser reads alike: no user name, escape, backslash or white space. */
const PLAIN_URL = /^https?:\/\/([a-z0-9._-]+|\[[a-f0-9:]+\])(?::\d{1,5})?(?:[/?#][^\\\p{Cc}]*)?$/iu;
/** Values that stand where a URL could, and that hold the file or name the vendor's own copy. */
const NOT_DIALLED =
  /^(?:$|data:[\w/+.-]*[;,]|(?!\/\/)[\w+/=]{256,}$|(?:https:\/\/generativelanguage\.googleapis\.com\/v1\w*\/)?files\/[\w-]+$)/;
const MAX_NOTICES = 10;

/**
 * Applies the sandbox's network policy to the hosts that a request asks the model's vendor to dial.
 * Each `refuse...` method gives the reason, having told the user, or `undefined` if all is allowed.
 */
export class VendorAccess {
  /** How often the policy has been read. It can change, so what depended on it is not cached. */
  policyReads = 0;
  readonly #network: VendorNetwork | undefined;
  readonly #notices = new Set<string>();

  /** With no network, no host is allowed. */
  constructor(network: VendorNetwork | undefined) {
    this.#network = network;
  }

  /** Whether the vendor may dial hosts that the request does not name. */
  get isOpen(): boolean {
    return this.#policy().mode === "open";
  }

  refuseUrl(url: string): string | undefined {
    if (NOT_DIALLED.test(url)) return undefined;
    const target = parsePlainUrl(url);
    return target ? this.#refuseHost(target) : this.#refuseUnreadable();
  }

  /** Vendors take a domain to include all below it, so the policy must allow both. */
  refuseDomain(domain: string): string | undefined {
    const target = parsePlainUrl(`https://${domain.replace(/^\*\./, "")}`);
    if (!target || /[?#]/.test(domain)) return this.#refuseUnreadable();
    return this.#refuseHost(target) ?? this.#refuseHost({ ...target, host: `*.${target.host}` });
  }

  /** For a feature with which the vendor could dial any host. */
  refuseAnyHost(feature: string): string | undefined {
    if (this.isOpen) return undefined;
    return this.#notify(`${oneLine(feature, 60)}, which can reach any host (see --network open)`);
  }

  /** The domains that are allowed together with all below them. */
  allowedDomains(): string[] {
    const policy = this.#policy();
    const isAllowed = (host: string): boolean =>
      !(judgeName(policy, { host, port: 443 }) instanceof Refused);
    const hosts = policy.granted.map(({ host }) => host);
    return hosts.filter((host) => hosts.includes(`*.${host}`) && isAllowed(host));
  }

  /** The domains in the user's own `network.block`. */
  blockedDomains(): string[] {
    return this.#policy().block.map(({ host }) => host.replace(/^\*\./, ""));
  }

  #policy(): EgressPolicy {
    this.policyReads++;
    return this.#network?.policy() ?? NO_HOSTS;
  }

  #refuseHost(target: HostPort): string | undefined {
    const refused = judgeTarget(this.#policy(), target);
    if (!refused) return undefined;
    const reason = `the model's vendor was asked to dial it, and ${refused.message}`;
    debug(`refused ${formatRule(target)}: ${reason}`);
    this.#network?.report(new Refused(target, reason, refused.grant));
    return `the network policy does not allow ${target.host}`;
  }

  #refuseUnreadable(): string {
    return this.#notify("an address that is not a plain http or https URL");
  }

  #notify(what: string): string {
    const reason = `the network policy does not let the model's vendor use ${what}`;
    debug(reason);
    if (!this.#notices.has(reason) && this.#notices.size < MAX_NOTICES) {
      this.#notices.add(reason);
      this.#network?.notify(`sandbox: ${reason}.`);
    }
    return reason;
  }
}

function parsePlainUrl(url: string): HostPort | undefined {
  const written = PLAIN_URL.exec(url)?.[1]?.toLowerCase();
  const target = targetOfUrl(url);
  // Another spelling of an address, such as 0x7f.1, is a name to some parsers.
  return written?.replace(/^\[|\]$|\.$/g, "") === target?.host ? target : undefined;
}

/**
 * Judges a literal address too, because a model server on this machine could reach a private one.
 */
function judgeTarget(policy: EgressPolicy, target: HostPort): Refused | undefined {
  const byName = judgeName(policy, target);
  if (byName instanceof Refused) return byName;
  const address = isLocalhost(target.host) ? "127.0.0.1" : target.host;
  if (!isIP(address)) return undefined;
  const byAddress = judgeAddresses(policy, target, [address], []);
  return byAddress instanceof Refused ? byAddress : undefined;
}
