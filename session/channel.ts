import {
  constants,
  createServer,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { SandboxError } from "../common/errors.ts";
import { MAX_CONNECTIONS } from "../common/inside.ts";
import { oneLine } from "../common/text.ts";
import { ORDER_DONE, RELAY_PATHS, SESSION_OPTIONS, widenWindow } from "./relay/protocol.ts";

const debug = debugLog("channel");

/** Takes one connection from inside, as an `http.Server` does with `emit("connection", …)`. */
export type Accept = (connection: Duplex) => void;

export type Services = Record<"hook" | "model" | "egress", Accept>;

/** The host's end of the one way in and out of a sandbox. */
export interface Channel {
  /** The relay is listening. Rejects if the channel closes first. */
  ready: Promise<void>;
  /** Never rejects. */
  closed: Promise<void>;
  close(): void;
  /** Connects to a port on the sandbox's loopback. It closes at once if nothing listens there. */
  dial(port: number): Promise<Duplex>;
  /** Listens on the sandbox's loopback until the channel closes. */
  listen(port: number, accept: Accept): Promise<void>;
  /** From then on, new connections to that service are refused inside. Open ones stay. */
  stopListening(service: keyof Services): Promise<void>;
}

/** Serves the relay at the other end of `transport`. It is untrusted, and gets only `services`. */
export function serveChannel(transport: Duplex, services: Services): Channel {
  const offered = new Map(
    Object.entries(services).map(([name, accept]) => [name, limitConnections(accept)]),
  );
  const streams = new Map<string, ServerHttp2Stream>();
  const orders = new OrderQueue();
  const server = createServer(SESSION_OPTIONS);
  function close(): void {
    transport.destroy();
  }
  const closed = new Promise<void>((resolve) => {
    if (transport.destroyed) resolve();
    transport.on("error", debug.dropped("talk to the relay"));
    transport.on("error", close).once("end", close).once("close", resolve);
  });
  const gone = closed.then((): never => {
    throw new SandboxError("The channel to the sandbox has closed.");
  });
  const ready = Promise.race([orders.first, gone]);
  ready.catch(debug.dropped("wait for the relay"));
  closed.then(() => orders.close());

  server.on("session", (session) => {
    widenWindow(session);
    session.once("close", close);
    closed.then(() => session.destroy());
  });
  server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
    const id = String(stream.id);
    streams.set(id, stream);
    stream.on("error", debug.dropped("carry a stream")).once("close", () => streams.delete(id));
    if (stream.closed) return;
    const path = headers[":path"];
    const accept = offered.get(String(headers.service));
    if (path === RELAY_PATHS.open && accept) {
      accept(stream);
    } else if (path === RELAY_PATHS.order) {
      orders.offer(stream);
    } else if (path === RELAY_PATHS.drop) {
      streams.get(String(headers.stream))?.destroy();
      if (!stream.closed) stream.resume().respond({}, { endStream: true });
    } else {
      stream.close(constants.NGHTTP2_REFUSED_STREAM);
    }
  });
  server.emit("connection", transport);

  async function carryOut(order: Order, what: string): Promise<void> {
    const stream = await orders.place(order);
    const answer = new Promise<Buffer | undefined>((resolve) =>
      stream.end().once("data", resolve).once("close", resolve),
    );
    const said = String((await answer) ?? "no answer");
    if (said !== ORDER_DONE)
      throw new SandboxError(`Cannot ${what} in the sandbox: ${oneLine(said)}.`);
  }

  return {
    ready,
    closed,
    close,
    dial: (port) => orders.place({ dial: port }),
    listen(port, accept) {
      offered.set(String(port), limitConnections(accept));
      return carryOut({ listen: port }, `listen on port ${port}`);
    },
    stopListening: (service) => carryOut({ stop: service }, `close the ${service} port`),
  };
}

/** Refuses streams past twice the relay's own limit. The slack is for those that it ends first. */
function limitConnections(accept: Accept): (stream: ServerHttp2Stream) => void {
  let open = 0;
  return (stream) => {
    if (open >= 2 * MAX_CONNECTIONS) return stream.close(constants.NGHTTP2_REFUSED_STREAM);
    open++;
    stream.once("close", () => open--);
    accept(asConnection(stream));
  };
}

/**
 * Wraps a stream as a plain connection that never emits `error`. It passes on no empty chunk, which
 * `http.Server` writes: Node 20 would free the chunks before it early, and send what is there.
 */
function asConnection(stream: ServerHttp2Stream): Duplex {
  // Send the headers with the first bytes. Alone, they would wake the relay for nothing.
  const answering = (): ServerHttp2Stream => {
    if (!stream.headersSent && !stream.closed && !stream.destroyed) stream.respond();
    return stream;
  };
  // Do not wait while there is room, so that a short answer and its end leave together.
  const send = (bytes: Buffer, done: () => void): void => {
    if (bytes.length === 0 || answering().write(bytes)) done();
    else stream.once("drain", done);
  };
  const connection: Duplex = new Duplex({
    highWaterMark: 256 * 1024,
    read: () => stream.resume(),
    write: (bytes, _encoding, done) => send(bytes, done),
    writev: (writes, done) => send(Buffer.concat(writes.map(({ chunk }) => chunk)), done),
    final: (done) => answering().end(() => done()),
    destroy(_error, done) {
      if (!connection.readableEnded || !connection.writableFinished) stream.destroy();
      done(null);
    },
  });
  stream.on("data", (bytes) => {
    if (!connection.push(bytes)) stream.pause();
  });
  stream.once("end", () => connection.push(null));
  stream.once("close", () => {
    const endedBothWays = stream.readableEnded && connection.writableEnded;
    if (!endedBothWays) connection.destroy();
  });
  return connection;
}

type Order = { dial: number } | { listen: number } | { stop: keyof Services };

/** Pairs what the host wants with the requests in which the relay asks for it. */
class OrderQueue {
  #onFirst: (() => void) | undefined;
  readonly first = new Promise<void>((resolve) => {
    this.#onFirst = resolve;
  });
  readonly #waiting: ((stream?: ServerHttp2Stream) => void)[] = [];
  #idle: ServerHttp2Stream | undefined;
  #closed = false;

  offer(stream: ServerHttp2Stream): void {
    this.#onFirst?.();
    this.#idle?.close();
    const take = this.#waiting.shift();
    this.#idle = take ? undefined : stream;
    take?.(stream);
  }

  place(order: Order): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const take = (stream?: ServerHttp2Stream): void => {
        if (!stream || stream.closed || stream.destroyed) {
          reject(new SandboxError("The channel to the sandbox has closed."));
          return;
        }
        stream.respond(order);
        resolve(asConnection(stream));
      };
      if (this.#idle || this.#closed) take(this.#idle);
      else this.#waiting.push(take);
      this.#idle = undefined;
    });
  }

  close(): void {
    this.#closed = true;
    for (const take of this.#waiting.splice(0)) take();
  }
}
