import { writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { shellQuote } from "../../../common/text.ts";
import { headersForUpstream } from "../../../model-proxy/headers.ts";
import { type Route, routeTo } from "../../../model-proxy/route.ts";
import type { Upstream } from "../../../model-proxy/upstream.ts";
import { COURIER } from "../../../runtime/openshell/policy.ts";
import { KEY_VARIABLE } from "../../../runtime/openshell/provider.ts";
import { retry } from "../../../runtime/openshell/retry.ts";
import { runInside, type SshTarget, ssh, WITH_RELAY } from "../../../runtime/openshell/ssh.ts";

const LOOK = `printf '%s\\n' "$${KEY_VARIABLE}" "$HTTPS_PROXY"; cat "$NODE_EXTRA_CA_CERTS"`;

/**
 * Sends what the gate has passed back into the sandbox, and out through OpenShell with the provider's placeholder.
 * The courier only carries bytes: this machine speaks HTTP and TLS.
 */
export async function routeThroughSandbox(link: SshTarget, upstream: Upstream): Promise<Route> {
  const [placeholder, proxy, ...authority] = String(await retry(() => runInside(link, LOOK))).split(
    "\n",
  );
  if (!placeholder || !upstream.credential)
    throw new Error("OpenShell gave the sandbox no placeholder for the key");
  const authorityFile = join(link.folder, "ca.pem");
  writeFileSync(authorityFile, authority.join("\n"));
  // From 0.1 on there is no proxy to name: OpenShell takes over the connection itself.
  const env = { all_proxy: proxy, NODE_EXTRA_CA_CERTS: authorityFile };
  const route = routeTo(new URL(upstream.baseUrl), env, {
    resolve: async (name) => [name],
    dial: async ([host = ""], port) => dialInside(link, host, port),
    interfaces: () => [],
  });
  const credential = { ...upstream.credential, value: placeholder };
  const value = String(headersForUpstream({}, { ...upstream, credential })[credential.header]);
  return { ...route, headers: { ...route.headers, [credential.header]: value } };
}

function dialInside(link: SshTarget, host: string, port: number): Socket {
  const courier = ssh(link, `exec ${COURIER} nc ${shellQuote(host)} ${port}`, WITH_RELAY);
  courier.stderr.resume();
  const stream = Duplex.from({ readable: courier.stdout, writable: courier.stdin });
  stream.on("error", () => {}).once("close", () => courier.kill());
  // What Node's HTTP agent calls on a socket that it keeps alive.
  const unchanged = (): Duplex => stream;
  const methods = ["setTimeout", "setKeepAlive", "setNoDelay", "ref", "unref"].map((name) => [
    name,
    unchanged,
  ]);
  return Object.assign(stream, Object.fromEntries(methods));
}
