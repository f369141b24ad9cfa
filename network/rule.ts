import { isIP } from "node:net";
import { usageError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";

/**
 * Where a connection goes. `host` is canonical: lower case, ASCII, with no brackets or final dot.
 */
export interface HostPort {
  host: string;
  port: number;
}

export interface HostRule {
  /** A name, an address, or `*.` and a name for all below it. */
  host: string;
  /** Unset: `WEB_PORTS`. */
  port?: number;
}

export const WEB_PORTS: readonly number[] = [80, 443];

export const RULE_FORMS = "HOST, HOST:PORT or *.DOMAIN, such as example.com or 127.0.0.1:5432";

/** Reads a rule as a person writes it, a pasted URL included. */
export function parseRule(text: string): HostRule {
  const rule = readRule(text);
  if (rule) return rule;
  let fix = `Write ${RULE_FORMS}`;
  if (text.trim() === "*") fix = "For the whole public internet, run with --network open.";
  throw usageError(`"${oneLine(text, 80)}" is not a host.`, fix);
}

/** Reads a rule as `parseRule` does, but returns `undefined` for text that is none. */
export function readRule(written: string): HostRule | undefined {
  const text = written.trim();
  if (/^https?:\/\//i.test(text)) return targetOfUrl(text);
  if (isIP(text) === 6) return readAuthority(`[${text}]`);
  if (!text.startsWith("*.")) return readAuthority(text);
  const domain = readAuthority(text.slice("*.".length));
  if (!domain || isIP(domain.host)) return undefined;
  return { ...domain, host: `*.${domain.host}` };
}

export function targetOfUrl(text: string): HostPort | undefined {
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const rule = readAuthority(url.host);
  if (!rule) return undefined;
  const defaultPort = url.protocol === "https:" ? 443 : 80;
  return { host: rule.host, port: rule.port ?? defaultPort };
}

/**
 * Reads `HOST[:PORT]`. Every spelling of an address, such as `0x7f.1` or `[::ffff:7f00:1]`, comes
 * out as the usual one.
 */
export function readAuthority(text: string): HostRule | undefined {
  const [, name, digits] =
    /^(\[[\da-f:.]{2,45}\]|[^\s:/\\?#@%[\]]{1,254})(?::(\d{1,5}))?$/i.exec(text) ?? [];
  if (!name || !URL.canParse(`http://${name}`)) return undefined;
  const host = canonicalHost(name);
  if (!isIP(host) && !/^\w[\w-]{0,62}(\.[\w-]{1,63})*$/.test(host)) return undefined;
  if (digits === undefined) return { host };
  const port = Number(digits);
  return isPort(port) ? { host, port } : undefined;
}

function canonicalHost(name: string): string {
  const { hostname } = new URL(`http://${name}`);
  const mappedIPv4 = /^\[::ffff:(\w+):(\w+)\]$/.exec(hostname)?.slice(1);
  if (!mappedIPv4) return hostname.replace(/^\[|\]$|\.$/g, "");
  const hex = mappedIPv4.map((half) => half.padStart(4, "0")).join("");
  return new URL(`http://0x${hex}`).hostname;
}

export function isPort(port: number): boolean {
  return port >= 1 && port <= 65535;
}

export function formatRule({ host, port }: HostRule): string {
  const name = host.includes(":") ? `[${host}]` : host;
  if (port === undefined) return name;
  return `${name}:${port}`;
}

export function covers(rule: HostRule, { host, port }: HostPort): boolean {
  return portsOf(rule).includes(port) && coversHost(rule, host);
}

export function coversHost(rule: HostRule, host: string): boolean {
  if (rule.host.startsWith("*.")) return host.endsWith(rule.host.slice(1));
  return rule.host === host || (isLocalhost(rule.host) && isLocalhost(host));
}

export function portsOf({ port }: HostRule): readonly number[] {
  return port === undefined ? WEB_PORTS : [port];
}

export const LOCALHOST_ADDRESSES: readonly string[] = ["127.0.0.1", "::1"];

/** Whether a host is this machine's loopback, also by the name that containers know it by. */
export function isLocalhost(host: string): boolean {
  return ["localhost", "host.docker.internal", ...LOCALHOST_ADDRESSES].includes(host);
}
