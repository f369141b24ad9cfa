import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import type { SecureContext } from "node:tls";
import { hostCertificates } from "../common/certificates.ts";
import type { Env } from "../common/paths.ts";
import type { HostPort } from "./rule.ts";
import { DIAL_TIMEOUT_MS, type System } from "./system.ts";

/**
 * Keeps the TLS context of each environment, since parsing certificates takes tens of milliseconds.
 */
const contexts = new WeakMap<Env, SecureContext>();

/**
 * Connects to a server that the user named, whatever its address. The agent's choices go through
 * `openOutbound`.
 */
export async function dialChosen({ host, port }: HostPort, system: System): Promise<Socket> {
  return system.dial(isIP(host) ? [host] : await system.resolve(host), port);
}

/** Starts TLS to `host` over `socket`, trusting what the host's variables trust. */
export async function startTls(socket: Socket, host: string, env: Env): Promise<Socket> {
  const tls = await import("node:tls");
  let secureContext = contexts.get(env);
  if (!secureContext) {
    const ca = [...new Set([...tls.rootCertificates, ...hostCertificates(env)])];
    secureContext = tls.createSecureContext({ ca });
    contexts.set(env, secureContext);
  }
  const secured = tls.connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext,
  });
  const timer = setTimeout(
    () => secured.destroy(new Error("no TLS handshake")),
    DIAL_TIMEOUT_MS,
  ).unref();
  await once(secured, "secureConnect").finally(() => clearTimeout(timer));
  return secured;
}
