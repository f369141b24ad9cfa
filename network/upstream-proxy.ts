import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { unescape as decodePercent } from "node:querystring";
import { debugLog } from "../common/debug.ts";
import type { Env } from "../common/paths.ts";
import { isInRange } from "./addresses.ts";
import { dialChosen, startTls } from "./dial.ts";
import { formatRule, type HostPort, isLocalhost, readRule, targetOfUrl } from "./rule.ts";
import { DIAL_TIMEOUT_MS, type System } from "./system.ts";

const debug = debugLog("egress");

/** The proxy through which this machine reaches the outside. */
export interface UpstreamProxy extends HostPort {
  secure: boolean;
  /** Its credentials, if it has any. They stay on the host. */
  headers: Record<string, string>;
}

/** The proxy that the host's variables name for a target, as curl reads them. */
export function upstreamFor(
  target: HostPort,
  scheme: "http" | "https",
  env: Env,
): UpstreamProxy | undefined {
  const read = (name: string): string | undefined => (env[name] || env[name.toUpperCase()])?.trim();
  const written = read(`${scheme}_proxy`) || read("all_proxy");
  if (!written || isLoopback(target.host)) return undefined;
  const exemptions = (read("no_proxy") ?? "").split(/[\s,]+/);
  if (exemptions.some((entry) => exempts(entry, target))) return undefined;
  const address = written.includes("://") ? written : `http://${written}`;
  const proxy = /^https?:/i.test(address) ? targetOfUrl(address) : undefined;
  if (!proxy)
    throw new Error(`the host's ${scheme}_proxy or all_proxy is not an http or https URL`);
  const { protocol, username, password } = new URL(address);
  const credentials = Buffer.from(decodePercent(`${username}:${password}`)).toString("base64");
  return {
    ...proxy,
    secure: protocol === "https:",
    headers: username ? { "proxy-authorization": `Basic ${credentials}` } : {},
  };
}

export async function dialUpstream(
  proxy: UpstreamProxy,
  system: System,
  env: Env,
): Promise<Socket> {
  const socket = await dialChosen(proxy, system);
  return proxy.secure ? startTls(socket, proxy.host, env) : socket;
}

/** Asks the proxy at the other end of `socket` for a tunnel to `target`. */
export async function tunnelThrough(
  socket: Socket,
  proxy: UpstreamProxy,
  target: HostPort,
): Promise<Socket> {
  const path = formatRule(target);
  const headers = { host: path, ...proxy.headers };
  const asked = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  try {
    const [{ statusCode }, , head] = await once(asked, "connect", {
      signal: AbortSignal.timeout(DIAL_TIMEOUT_MS),
    });
    if (statusCode !== 200) throw new Error(`the host's proxy answered ${statusCode}`);
    socket.unshift(head);
    return socket;
  } catch (error) {
    asked.on("error", debug.dropped("the request to the host's proxy"));
    socket.destroy();
    throw error;
  }
}

function exempts(entry: string, { host, port }: HostPort): boolean {
  if (entry === "*") return true;
  if (entry.includes("/")) return isInRange(host, entry);
  const rule = readRule(entry.replace(/^\*?\./, ""));
  if (!rule || (rule.port ?? port) !== port) return false;
  return `.${host}`.endsWith(`.${rule.host}`);
}

function isLoopback(host: string): boolean {
  return isLocalhost(host) || isInRange(host, "127.0.0.0/8");
}
