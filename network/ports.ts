import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { codeOf, SandboxError, usageError } from "../common/errors.ts";
import { INSIDE, MAX_CONNECTIONS } from "../common/inside.ts";
import { splice } from "../common/splice.ts";
import { oneLine } from "../common/text.ts";
import { isPort } from "./rule.ts";

const debug = debugLog("network");

export interface PortPair {
  host: number;
  sandbox: number;
}

/**
 * Reads `PORT` or `HOST_PORT:SANDBOX_PORT`, as Docker writes it. For `--publish`, host port 0 means
 * any free one.
 */
export function parsePortPair(text: string, flag: "--publish" | "--host-port"): PortPair {
  const [, first, second = first] =
    /^(?:(?:127\.0\.0\.1|localhost):)?(\d{1,5})(?::(\d{1,5}))?(?:\/tcp)?$/i.exec(text.trim()) ?? [];
  const pair = { host: Number(first), sandbox: Number(second) };
  const takesAnyFreePort = pair.host === 0 && flag === "--publish";
  const hasHostPort = isPort(pair.host) || takesAnyFreePort;
  if (!hasHostPort || !isPort(pair.sandbox)) {
    throw usageError(
      `${flag} cannot use "${oneLine(text, 80)}".`,
      "Write PORT or HOST_PORT:SANDBOX_PORT. Only TCP on the host's loopback is carried.",
    );
  }
  if (Object.values<number>(INSIDE.ports).includes(pair.sandbox)) {
    throw usageError(
      `${flag}: the sandbox itself uses port ${pair.sandbox}.`,
      "Choose another port.",
    );
  }
  return pair;
}

/**
 * Listens on the host's loopback until `signal`, joins each connection to one from `dial`, and
 * returns the port.
 */
export async function publishPort(
  pair: PortPair,
  dial: () => Promise<Duplex>,
  signal: AbortSignal,
): Promise<number> {
  const logError = debug.dropped(`the published port ${pair.sandbox}`);
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", logError).once("close", () => sockets.delete(socket));
    dial().then(
      (inside) => splice(socket, inside),
      (error: unknown) => {
        logError(error);
        socket.destroy();
      },
    );
  });
  server.maxConnections = MAX_CONNECTIONS;
  signal.addEventListener("abort", () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  try {
    await once(server.on("error", logError).listen(pair.host, "127.0.0.1"), "listening");
  } catch (cause) {
    const why = codeOf(cause) === "EADDRINUSE" ? "it is in use" : codeOf(cause);
    throw new SandboxError(`Cannot publish on the host's port ${pair.host}: ${why}.`, {
      fix: `Name another, or take any free one with: --publish 0:${pair.sandbox}`,
      cause,
    });
  }
  return (server.address() as AddressInfo).port;
}
