import { writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { debugLog } from "../../../common/debug.ts";
import { duplexOf } from "../../../common/duplex.ts";
import { shellQuote } from "../../../common/text.ts";
import { headersForUpstream } from "../../../model-proxy/headers.ts";
import { type Route, routeTo } from "../../../model-proxy/route.ts";
import type { Upstream } from "../../../model-proxy/upstream.ts";
import { COURIER } from "../../../runtime/openshell/policy.ts";
import { KEY_VARIABLE } from "../../../runtime/openshell/provider.ts";
import { retryOnGateway } from "../../../runtime/openshell/retry.ts";
import { runInside, type SshTarget, startInside } from "../../../runtime/openshell/ssh.ts";

const debug = debugLog("openshell");

const PRINT_SETTINGS = `printf '%s\\n' "$${KEY_VARIABLE}" "$HTTPS_PROXY"; cat "$NODE_EXTRA_CA_CERTS"`;

/**
 * What Node's HTTP agent calls on a socket that it keeps alive. None applies to a pair of pipes.
 */
const SOCKET_METHODS = ["setTimeout", "setKeepAlive", "setNoDelay", "ref", "unref"];

/**
 * Opens the route that takes model requests back into the sandbox, and out through OpenShell with
 * the provider's placeholder. The courier only carries bytes: this machine speaks HTTP and TLS.
 */
export async function routeThroughSandbox(target: SshTarget, upstream: Upstream): Promise<Route> {
  const settings = await retryOnGateway(() => runInside(target, PRINT_SETTINGS));
  const [placeholder, proxy, ...authority] = String(settings).split("\n");
  if (!placeholder || !upstream.credential) {
    throw new Error("OpenShell gave the sandbox no placeholder for the key");
  }
  const authorityFile = join(target.folder, "ca.pem");
  writeFileSync(authorityFile, authority.join("\n"));
  // From 0.1 on there is no proxy to name: OpenShell takes over the connection itself.
  const env = { all_proxy: proxy, NODE_EXTRA_CA_CERTS: authorityFile };
  const route = routeTo(new URL(upstream.baseUrl), env, {
    resolve: async (name) => [name],
    dial: async ([host = ""], port) => dialThroughCourier(target, host, port),
    interfaces: () => [],
  });
  const credential = { ...upstream.credential, value: placeholder };
  const value = String(headersForUpstream({}, { ...upstream, credential })[credential.header]);
  return { ...route, headers: { ...route.headers, [credential.header]: value } };
}

function dialThroughCourier(target: SshTarget, host: string, port: number): Socket {
  const script = `exec ${COURIER} nc ${shellQuote(host)} ${port}`;
  const courier = startInside(target, script, "shared-only");
  courier.stderr.on("data", (text) => debug(`the courier says: ${text}`));
  const stream = duplexOf(courier.stdout, courier.stdin);
  stream.on("error", debug.dropped("carry a model request"));
  stream.once("close", () => courier.client.kill());
  // Close with the courier, or the HTTP agent would keep this connection for its next request.
  stream.allowHalfOpen = false;
  const unchanged = (): Duplex => stream;
  return Object.assign(
    stream,
    Object.fromEntries(SOCKET_METHODS.map((name) => [name, unchanged])) as object,
  ) as Socket;
}
