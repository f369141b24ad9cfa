import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import { pipeline } from "node:stream";
import { debugLog } from "../../../common/debug.ts";
import { messageOf, SandboxError } from "../../../common/errors.ts";
import type { Route } from "../../../model-proxy/route.ts";
import type { Gateway } from "../../../runtime/openshell/gateway.ts";
import type { ProviderKey } from "../../../runtime/openshell/provider.ts";
import { retryOnGateway } from "../../../runtime/openshell/retry.ts";
import { runInside, type SshTarget } from "../../../runtime/openshell/ssh.ts";
import type { BackendBox, BackendPlan } from "../../../session/backend.ts";

const debug = debugLog("openshell");

/** The name by which OpenShell reaches the gateway's machine. */
const GATEWAY_MACHINE = "host.openshell.internal";
const PROBE_PATH = "/sandbox-key-check";
const PROBE_TIMEOUT_MS = 20_000;
/** It is part of each message, because a check's result keeps only the message of an error. */
const FIX = "Set openshell.keys to host";

type Start = (plan: BackendPlan) => Promise<BackendBox & { target: SshTarget }>;

/**
 * Starts a sandbox for the hook check whose model traffic takes the provider route, as a real run's
 * does. OpenShell gets a made-up key, and the mock answers only requests that arrive with it. It
 * throws if the key does not arrive in the header that the agent's provider uses.
 */
export async function startWithProviderCheck(
  gateway: Gateway,
  plan: BackendPlan,
  start: Start,
): Promise<BackendBox> {
  const mock = plan.model;
  const credential = mock?.provider.credentials[0];
  if (!mock || !credential) return start(plan);
  if (!gateway.local) {
    const problem = `The gateway at ${gateway.address.server} cannot reach this machine's mock model, so openshell.keys: provider cannot be checked on it.`;
    throw new SandboxError(`${problem} ${FIX}.`, { code: "UNVERIFIED" });
  }
  const key = { ...credential, value: `made-up-${randomBytes(16).toString("hex")}` };
  const mockUrl = new URL(mock.baseUrl);
  const front = new KeyCheckingProxy(mockUrl, key);
  const host = `${GATEWAY_MACHINE}:${await front.listen("127.0.0.1")}`;
  const baseUrl = mock.baseUrl.replace(mockUrl.host, host);
  let box: Awaited<ReturnType<Start>> | undefined;

  async function remove(): Promise<void> {
    front.close();
    await box?.remove();
  }

  try {
    box = await start({ ...plan, model: { ...mock, baseUrl, credential: key } });
    // Before 0.1 the name stands for the gateway's bridge, and from then on for loopback.
    const bridge = await findBridgeAddress(box.target);
    if (bridge) await front.listen(bridge);
    await assertKeyArrives(box, host, key.header);
    return { ...box, remove };
  } catch (error) {
    await remove().catch(debug.dropped("remove the check's sandbox"));
    throw error;
  }
}

/** Stands in front of the mock, and passes on only the requests that have the key. */
class KeyCheckingProxy {
  readonly #mock: URL;
  readonly #key: ProviderKey;
  readonly #servers: http.Server[] = [];
  #port = 0;

  constructor(mock: URL, key: ProviderKey) {
    this.#mock = mock;
    this.#key = key;
  }

  /** Listens on one more address of this machine, and returns the port, which is one for all. */
  async listen(address: string): Promise<number> {
    const server = http.createServer((request, response) => this.#serve(request, response));
    this.#servers.push(server);
    await once(server.listen(this.#port, address), "listening");
    this.#port = (server.address() as AddressInfo).port;
    return this.#port;
  }

  close(): void {
    for (const server of this.#servers.splice(0)) server.close().closeAllConnections();
  }

  #serve(request: http.IncomingMessage, response: http.ServerResponse): void {
    const { method, url: path, headers } = request;
    const { header, value } = this.#key;
    const expected = header === "authorization" ? `Bearer ${value}` : value;
    if (headers[header] !== expected) {
      response.writeHead(401).end();
      return;
    }
    if (path === PROBE_PATH) {
      response.writeHead(204).end();
      return;
    }
    function logFailure(error: Error | null): void {
      if (error) debug.dropped("carry a request to the mock")(error);
    }
    const options = { method, path, headers: { ...headers, host: this.#mock.host }, agent: false };
    const onward = http.request(this.#mock, options, (reply) => {
      pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers), logFailure);
    });
    onward.on("error", (error) => response.destroy(error));
    pipeline(request, onward, logFailure);
  }
}

/** Finds the address that the sandbox has for this machine, if it is one to listen on. */
async function findBridgeAddress(target: SshTarget): Promise<string | undefined> {
  const look = `grep -sF ${GATEWAY_MACHINE} /etc/hosts || true`;
  const [address] = String(await retryOnGateway(() => runInside(target, look))).split(/\s/);
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return own.find((one) => one.address === address && !one.internal)?.address;
}

async function assertKeyArrives(box: BackendBox, host: string, header: string): Promise<void> {
  let route: Route | undefined;
  try {
    const opened = await box.model?.route();
    if (!opened) throw new Error("the sandbox has no provider");
    route = opened;
    await retryOnGateway(() => sendProbe(opened, host));
  } catch (cause) {
    const problem = `OpenShell did not deliver the model's key in the ${header} header (${messageOf(cause)}).`;
    throw new SandboxError(`${problem} ${FIX}.`, { code: "UNVERIFIED", cause });
  } finally {
    route?.agent.destroy();
  }
}

async function sendProbe({ agent, origin, headers }: Route, host: string): Promise<void> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const options = { agent, path: origin + PROBE_PATH, headers: { ...headers, host }, signal };
  const [reply] = (await once(http.get(options), "response")) as [http.IncomingMessage];
  reply.resume();
  if (reply.statusCode !== 204) throw new Error(`status ${reply.statusCode}`);
}
