import ipaddr from "ipaddr.js";

/** `host` is the machine itself, by loopback or by an address of one of its interfaces. */
export type AddressKind = "public" | "private" | "host" | "metadata" | "reserved";

/**
 * Cloud metadata services outside the link-local range: Alibaba, Azure, Oracle, and AWS and Google
 * on IPv6.
 */
const METADATA = [
  "100.100.100.200/32",
  "168.63.129.16/32",
  "192.0.0.192/32",
  "fd00:ec2::/32",
  "fd20:ce::254/128",
];

const KINDS: Readonly<Record<string, AddressKind>> = {
  unicast: "public",
  private: "private",
  uniqueLocal: "private",
  carrierGradeNat: "private",
  loopback: "host",
  unspecified: "host",
  linkLocal: "metadata",
};

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** What an address leads to. `interfaces` are this machine's own addresses, in CIDR form. */
export function classifyAddress(text: string, interfaces: readonly string[]): AddressKind {
  const address = unwrapNat64(ipaddr.process(text));
  if (METADATA.some((range) => isInRange(address, range))) return "metadata";
  if (interfaces.some((own) => String(ipaddr.parseCIDR(own)[0]) === String(address))) return "host";
  // VPN clients that answer DNS with stand-in addresses take them from the benchmarking range.
  if (isInRange(address, "198.18.0.0/15")) return "private";
  const kind = KINDS[address.range()] ?? "reserved";
  if (kind !== "public" || address.kind() === "ipv4") return kind;
  if (!isInRange(address, "2000::/3")) return "reserved";
  // With IPv6, the router and the printer next door have global addresses too.
  return interfaces.some((own) => isInRange(address, own)) ? "private" : "public";
}

/** A NAT64 address stands for the IPv4 address in its last four bytes. */
function unwrapNat64(address: Address): Address {
  if (!isInRange(address, "64:ff9b::/96")) return address;
  return ipaddr.fromByteArray(address.toByteArray().slice(12));
}

/** Whether an address is in a CIDR range. False if either is not valid, such as a name. */
export function isInRange(host: Address | string, cidr: string): boolean {
  if (!ipaddr.isValid(String(host)) || !ipaddr.isValidCIDR(cidr)) return false;
  const address = ipaddr.parse(String(host));
  const [base, bits] = ipaddr.parseCIDR(cidr);
  return base.kind() === address.kind() && address.match(base, bits);
}
