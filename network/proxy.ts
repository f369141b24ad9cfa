import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { codeOf, messageOf } from "../common/errors.ts";
import { MAX_CONNECTIONS } from "../common/inside.ts";
import type { Env } from "../common/paths.ts";
import { splice } from "../common/splice.ts";
import { type Outbound, openOutbound } from "./outbound.ts";
import { forwardRequest, forwardUpgrade, MAX_HEADER_BYTES } from "./plain-http.ts";
import { type EgressPolicy, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { formatRule, type HostPort, readAuthority, targetOfUrl } from "./rule.ts";
import { realSystem, type System } from "./system.ts";
import { checkedTunnel } from "./tunnel.ts";

const debug = debugLog("egress");

const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";
const USAGE = "sandbox: this proxy takes CONNECT HOST:PORT, or a request for an http URL.";
/** The relay limits connections, but one connection can carry any number of requests. */
const MAX_OUTBOUND = 2 * MAX_CONNECTIONS;

export interface ProxyOptions {
  /** Asked for each connection, so a new grant holds at once. */
  policy(): EgressPolicy;
  /** Records a refusal, and returns what to tell the client. */
  refuse(refused: Refused): string;
  /** The body of `GET /refused`, for clients that do not show a proxy's answer. */
  explain(): string;
  /** The host's variables, for its own proxy. */
  env: Env;
  system?: System;
}

/** Answers with one line. It is the reason phrase too, since that is all that pip and npm show. */
type Reply = (status: number, line: string) => void;

/** One request of a client's. */
interface Exchange {
  target: HostPort;
  scheme: "http" | "https";
  client: Duplex;
  reply: Reply;
}

/**
 * Creates an HTTP proxy that lets through what the policy allows, and returns the function that
 * takes its connections.
 */
export function createEgressProxy(options: ProxyOptions): (connection: Duplex) => void {
  const { env, system = realSystem } = options;
  const server = createServer({
    requestTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
    requireHostHeader: false,
  });
  /** Tunnels to port 80. They are read as HTTP too, or a `Host` header could pick another site. */
  const plainTunnels = new WeakMap<Duplex, HostPort>();
  let outboundCount = 0;

  function accept(connection: Duplex): void {
    server.emit("connection", connection);
  }

  function onRequest(request: IncomingMessage, response: ServerResponse): void {
    const target = plainTarget(request);
    const reply = replyOnResponse(response);
    if (target) {
      const exchange: Exchange = { target, scheme: "http", client: request.socket, reply };
      serve(exchange, (outbound) =>
        forwardRequest(request, response, target, outbound, (error) => fail(exchange, error)),
      );
    } else if (request.url === "/refused") response.end(options.explain());
    else reply(400, USAGE);
  }

  function onUpgrade(request: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on("error", debug.dropped("a client's connection")).unshift(head);
    const target = plainTarget(request);
    const reply = replyOnSocket(client);
    if (!target) {
      reply(400, USAGE);
      return;
    }
    serve({ target, scheme: "http", client, reply }, (outbound) =>
      forwardUpgrade(request, client, target, outbound),
    );
  }

  function onConnect(request: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on("error", debug.dropped("a client's connection")).unshift(head);
    const authority = readAuthority(request.url ?? "");
    const reply = replyOnSocket(client);
    if (!authority?.port || plainTunnels.has(client)) {
      reply(400, USAGE);
      return;
    }
    const target = { host: authority.host, port: authority.port };
    if (target.port === 80 && !(judgeName(options.policy(), target) instanceof Refused)) {
      plainTunnels.set(client, target);
      client.write(ESTABLISHED);
      accept(client);
      return;
    }
    serve({ target, scheme: "https", client, reply }, ({ socket }) => {
      client.write(ESTABLISHED);
      splice(client, checkedTunnel(socket, target, options.policy(), refuse));
    });
  }

  function plainTarget({ url = "", socket }: IncomingMessage): HostPort | undefined {
    if (/^http:\/\//i.test(url)) return targetOfUrl(url);
    return plainTunnels.get(socket);
  }

  /** Opens a connection to the target and hands it to `use`. The client is told of any failure. */
  async function serve(exchange: Exchange, use: (outbound: Outbound) => void): Promise<void> {
    const { target, scheme, client, reply } = exchange;
    if (outboundCount >= MAX_OUTBOUND) return reply(503, "sandbox: too many connections are open.");
    outboundCount++;
    let outbound: Outbound;
    try {
      outbound = await openOutbound(target, scheme, { policy: options.policy(), system, env });
    } catch (error) {
      outboundCount--;
      return fail(exchange, error);
    }
    const { socket } = outbound;
    const hangUp = (): void => {
      socket.destroy();
    };
    socket.on("error", debug.dropped(`the connection to ${target.host}`)).once("close", () => {
      outboundCount--;
      client.off("close", hangUp);
    });
    if (client.destroyed) return hangUp();
    if (scheme === "http") client.setMaxListeners(0).once("close", hangUp);
    try {
      use(outbound);
    } catch (error) {
      hangUp();
      fail(exchange, error);
    }
  }

  function fail({ target, reply }: Exchange, error: unknown): void {
    if (error instanceof Refused) {
      reply(403, refuse(error));
      return;
    }
    const problem = `could not reach ${formatRule(target)}: ${codeOf(error) ?? messageOf(error)}`;
    debug(problem);
    reply(502, `sandbox ${problem}.`);
  }

  function refuse(refused: Refused): string {
    debug(`refused ${formatRule(refused.target)}: ${refused.message}`);
    return options.refuse(refused);
  }

  server.on("request", onRequest).on("upgrade", onUpgrade).on("connect", onConnect);
  return accept;
}

function replyOnResponse(response: ServerResponse): Reply {
  return (status, line) => {
    if (response.headersSent) return;
    response.writeHead(status, toAscii(line), { "content-type": "text/plain" }).end(`${line}\n`);
  };
}

/** Replies on a connection that the HTTP server has handed over. */
function replyOnSocket(client: Duplex): Reply {
  return (status, line) => {
    const text = toAscii(line);
    const head = [
      `HTTP/1.1 ${status} ${text}`,
      "Content-Type: text/plain",
      `Content-Length: ${text.length + 1}`,
      "Connection: close",
    ];
    client.resume().end(`${head.join("\r\n")}\r\n\r\n${text}\n`);
  };
}

function toAscii(line: string): string {
  return line.replace(/[^ -~]/g, " ");
}
