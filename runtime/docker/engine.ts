import { accessSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import Docker from "dockerode";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import { type EngineAddress, listEngineAddresses } from "./addresses.ts";
import { type FailedAttempt, NoEngineError } from "./no-engine.ts";

const debug = debugLog("engine");

/** A Docker or Podman engine that answered. */
export interface Engine {
  api: Docker;
  /** In the form of `DOCKER_HOST`. */
  host: string;
  /** Its make and version, as in `Docker/28.5.2 (linux)`. */
  product: string;
}

const ANSWER_TIMEOUT_MS = 10_000;
const NO_TLS = { ca: undefined, cert: undefined, key: undefined };

/** Finds the first engine that answers. The error lists all that were tried. */
export async function findEngine(env: Env): Promise<Engine> {
  const attempts: FailedAttempt[] = [];
  for (const address of listEngineAddresses(env)) {
    try {
      const api = await clientFor(address);
      const product = await ping(api);
      debug(`found ${product} at ${address.host}`);
      return { api, host: address.host, product };
    } catch (error) {
      debug.dropped(`try ${address.host}`)(error);
      attempts.push({ address, error });
    }
  }
  throw new NoEngineError(attempts);
}

/** Pings the engine, and returns its `Server` header, which dockerode's own call drops. */
async function ping({ modem }: Docker): Promise<string> {
  const request = {
    path: "/_ping",
    method: "GET",
    isStream: true,
    statusCodes: { 200: true },
    abortSignal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
  };
  const response = (await promisify(modem.dial).call(modem, request)) as IncomingMessage;
  return String(response.resume().headers.server ?? "");
}

const versionSchema = z.object({ Version: z.string(), ApiVersion: z.string(), Arch: z.string() });

export async function engineVersion({ api }: Engine): Promise<z.output<typeof versionSchema>> {
  return versionSchema.parse(await api.version());
}

/** The HTTP status with which the engine refused a request. */
export function statusOf(error: unknown): number | undefined {
  if (error instanceof Error && "statusCode" in error) return Number(error.statusCode);
  return undefined;
}

async function clientFor({ host, tlsDir }: EngineAddress): Promise<Docker> {
  if (host.startsWith("unix://")) {
    const socketPath = host.slice("unix://".length);
    // Check that the socket exists, which is far cheaper than a request that fails.
    accessSync(socketPath);
    return connect({ socketPath });
  }
  const url = new URL(host.includes("://") ? host : `tcp://${host}`);
  if (url.protocol === "ssh:") {
    const { sshAgent } = await import("./ssh.ts");
    return connect({
      protocol: "http",
      host: "engine",
      port: 80,
      agent: sshAgent(url),
    } as Docker.DockerOptions);
  }
  if (!tlsDir)
    return connect({ protocol: "http", host: url.hostname, port: url.port || 2375, ...NO_TLS });
  const [ca, cert, key] = ["ca", "cert", "key"].map((name) =>
    readTextIfPresent(join(tlsDir, `${name}.pem`)),
  );
  return connect({ protocol: "https", host: url.hostname, port: url.port || 2376, ca, cert, key });
}

/**
 * Makes a client. Unused options are set to `undefined`, because dockerode fills in missing ones
 * from the process's variables, and takes DOCKER_CLIENT_TIMEOUT for milliseconds.
 */
function connect(options: Docker.DockerOptions): Docker {
  return new Docker({ host: undefined, timeout: undefined, ...options });
}
