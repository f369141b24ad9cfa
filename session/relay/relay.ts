import { once } from "node:events";
import * as http2 from "node:http2";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { connectToFirst } from "../../common/connect.ts";
import { debugLog } from "../../common/debug.ts";
import { MAX_CONNECTIONS } from "../../common/inside.ts";
import { splice } from "../../common/splice.ts";
import { ORDER_DONE, RELAY_PATHS, SESSION_OPTIONS, widenWindow } from "./protocol.ts";

const debug = debugLog("relay");

/** A loopback port to bind, or a socket that is listening already. */
export type RelayListener = { port: number } | { fd: number };

export interface Relay {
  /** The port that each service is bound to. */
  ports: Record<string, number>;
  closed: Promise<void>;
}

/** Carries each connection to `listeners` to the host, until `transport` closes. */
export async function startRelay(
  transport: Duplex,
  listeners: Record<string, RelayListener>,
): Promise<Relay> {
  const session = http2.connect("http://host", {
    ...SESSION_OPTIONS,
    createConnection: () => transport,
  });
  const closed = new Promise<void>((resolve) => {
    session.on("error", debug.dropped("talk to the host"));
    session.once("connect", widenWindow).once("close", resolve);
    transport.once("end", () => session.destroy());
  });
  const servers = new Map<string, Server>();
  for (const [service, listener] of Object.entries(listeners)) {
    servers.set(service, await listen(session, service, listener));
  }
  awaitOrder(session, servers);
  const ports = [...servers].map(([service, server]) => [
    service,
    (server.address() as AddressInfo).port,
  ]);
  return { ports: Object.fromEntries(ports), closed };
}

async function listen(
  session: http2.ClientHttp2Session,
  service: string,
  listener: RelayListener,
): Promise<Server> {
  const server = createServer(
    { allowHalfOpen: true, noDelay: true, highWaterMark: 256 * 1024 },
    (socket) => {
      const stream = request(session, RELAY_PATHS.open, { service });
      if (stream) join(session, socket, stream);
      else socket.destroy();
    },
  );
  server.maxConnections = MAX_CONNECTIONS;
  server.on("error", debug.dropped(`listen for ${service}`));
  server.listen("fd" in listener ? listener : { ...listener, host: "127.0.0.1" });
  session.once("close", () => server.close());
  await once(server, "listening");
  return server;
}

function awaitOrder(session: http2.ClientHttp2Session, servers: Map<string, Server>): void {
  const stream = request(session, RELAY_PATHS.order);
  stream?.once("response", (order) => {
    awaitOrder(session, servers);
    if (order.dial) {
      // Try both families, since a server that binds `localhost` may be on either.
      join(session, connectToFirst(["127.0.0.1", "::1"], Number(order.dial)), stream);
    } else if (order.stop) {
      servers.get(String(order.stop))?.close();
      stream.resume().end(ORDER_DONE);
    } else {
      listen(session, String(order.listen), { port: Number(order.listen) }).then(
        () => stream.resume().end(ORDER_DONE),
        (error) => stream.resume().end(String(error.code)),
      );
    }
  });
}

function join(
  session: http2.ClientHttp2Session,
  socket: Socket,
  stream: http2.ClientHttp2Stream,
): void {
  splice(socket, stream, () => {
    if (!stream.closed) request(session, RELAY_PATHS.drop, { stream: stream.id })?.resume().end();
    stream.unpipe().resume();
  });
}

function request(
  session: http2.ClientHttp2Session,
  path: string,
  headers: http2.OutgoingHttpHeaders = {},
): http2.ClientHttp2Stream | undefined {
  if (session.closed || session.destroyed) return undefined;
  const stream = session.request({ ":method": "POST", ":path": path, ...headers });
  return stream.on("error", debug.dropped(`request ${path}`));
}
