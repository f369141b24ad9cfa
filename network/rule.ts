import { isIP } from "node:net";
import { usageError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";

/** Where a connection goes. `host` is canonical: lower case, ASCII, with no brackets or final dot. */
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
  const fix =
    text.trim() === "*"
      ? "For the whole public internet, run with --network open."
      : `Write ${RULE_FORMS}`;
  throw usageError(`"${oneLine(text, 80)}" is not a host.`, fix);
}

export function readRule(written: string): HostRule | undefined {
  const text = written.trim();
  if (/^https?:\/\//i.test(text)) return targetOfUrl(text);
  const wildcard = text.startsWith("*.");
  const rule = readAuthority(isIP(text) === 6 ? `[${text}]` : text.slice(wildcard ? 2 : 0));
  if (!rule || !wildcard) return rule;
  return isIP(rule.host) ? undefined : { ...rule, host: `*.${rule.host}` };
}

export function targetOfUrl(text: string): HostPort | undefined {
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const rule = readAuthority(url.host);
  return rule && { host: rule.host, port: rule.port ?? (url.protocol === "https:" ? 443 : 80) };
}

/** `HOST[:PORT]`. Every spelling of an address, such as `0x7f.1` or `[::ffff:7f00:1]`, comes out as the usual one. */
export function readAuthority(text: string): HostRule | undefined {
  const [, name, digits] =
    /^(\[[\da-f:.]{2,45}\]|[^\s:/\\?#@%[\]]{1,254})(?::(\d{1,5}))?$/i.exec(text) ?? [];
  if (!name || !URL.canParse(`http://${name}`)) return undefined;
  const { hostname } = new URL(`http://${name}`);
  const mapped = /^\[::ffff:(\w+):(\w+)\]$/.exec(hostname)?.slice(1);
  const host = mapped
    ? new URL(`http://0x${mapped.map((half) => half.padStart(4, "0")).join("")}`).hostname
    : hostname.replace(/^\[|\]$|\.$/g, "");
  if (!isIP(host) && !/^\w[\w-]{0,62}(\.[\w-]{1,63})*$/.test(host)) return undefined;
  if (digits === undefined) return { host };
  const port = Number(digits);
  return port >= 1 && port <= 65535 ? { host, port } : undefined;
}

export function formatRule({ host, port }: HostRule): string {
  return (host.includes(":") ? `[${host}]` : host) + (port === undefined ? "" : `:${port}`);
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

/** The host's loopback, also by the name that containers usually know it by. */
export function isLocalhost(host: string): boolean {
  return (
    host === "localhost" || host === "host.docker.internal" || LOCALHOST_ADDRESSES.includes(host)
  );
}
