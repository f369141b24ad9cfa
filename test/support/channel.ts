import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { serveChannel } from "../../session/channel.ts";
import { startRelay } from "../../session/relay/relay.ts";

const debug = debugLog("test");

/** Binds `server` to a free loopback port until the test ends. */
export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return server.address().port;
}

export function dial(port) {
  const socket = connect({ port, host: "127.0.0.1", allowHalfOpen: true, noDelay: true }).on(
    "error",
    debug.dropped("connect"),
  );
  onTestFinished(() => {
    socket.destroy();
  });
  return socket;
}

export async function socketPair() {
  const server = createServer({ noDelay: true });
  const near = dial(await listening(server));
  const [[far]] = await Promise.all([once(server, "connection"), once(near, "connect")]);
  return [near, far];
}

/** A channel with its relay in this process, on free ports. */
export async function channelTo(services) {
  const [inside, outside] = await socketPair();
  const refuse = (connection) => connection.destroy();
  const channel = serveChannel(outside, {
    hook: refuse,
    model: refuse,
    egress: refuse,
    ...services,
  });
  onTestFinished(() => channel.close());
  const relay = await startRelay(inside, {
    hook: { port: 0 },
    model: { port: 0 },
    egress: { port: 0 },
  });
  await channel.ready;
  return { channel, relay, ports: relay.ports };
}

/** All that a connection sends. Unlike `stream/consumers`, this leaves it open for writing. */
export function received(connection) {
  const chunks = [];
  connection.on("data", (chunk) => chunks.push(chunk));
  return new Promise<Buffer>((resolve) => {
    for (const event of ["end", "close"])
      connection.once(event, () => resolve(Buffer.concat(chunks)));
  });
}

export async function freePort() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), "close");
  return port;
}
