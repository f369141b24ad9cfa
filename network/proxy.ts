import { createServer, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { codeOf, messageOf } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { ignore, splice } from "../common/splice.ts";
import { MAX_CONNECTIONS } from "../session/relay/protocol.ts";
import { type Outbound, openOutbound } from "./outbound.ts";
import { forwardRequest, forwardUpgrade, MAX_HEADER_BYTES } from "./plain-http.ts";
import { type EgressPolicy, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { type Reply, replyOn, replyRaw } from "./replies.ts";
import { formatRule, type HostPort, readAuthority, targetOfUrl } from "./rule.ts";
import { realSystem, type System } from "./system.ts";
import { checkedTunnel } from "./tunnel.ts";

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

/** An HTTP proxy that lets through what the policy allows. Returns the function that takes its connections. */
export function createEgressProxy(options: ProxyOptions): (connection: Duplex) => void {
  const { env, refuse, system = realSystem } = options;
  const server = createServer({
    requestTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
    requireHostHeader: false,
  });
  const accept = (connection: Duplex): void => void server.emit("connection", connection);
  /** Tunnels to port 80. They are read as HTTP too, or a `Host` header could pick another site. */
  const plainTunnels = new WeakMap<Duplex, HostPort>();
  let open = 0;

  /** Opens the way out for as long as `client` lives, and hands it to `use`; any failure goes to `reply`. */
  async function serve(
    exchange: Exchange,
    use: (target: HostPort, outbound: Outbound) => void,
  ): Promise<void> {
    const { target, scheme, client } = exchange;
    if (!target)
      return exchange.reply(
        400,
        "sandbox: this proxy takes CONNECT HOST:PORT, or a request for an http URL.",
      );
    // One connection can hold any number of requests.
    if (open >= 2 * MAX_CONNECTIONS)
      return exchange.reply(503, "sandbox: too many connections are open.");
    open++;
    try {
      const outbound = await openOutbound(target, scheme, {
        policy: options.policy(),
        system,
        env,
      });
      const release = (): void => void outbound.socket.destroy();
      outbound.socket.on("error", ignore).once("close", () => {
        open--;
        client.off("close", release);
      });
      if (client.destroyed) return release();
      if (scheme === "http") client.setMaxListeners(0).once("close", release);
      try {
        use(target, outbound);
      } catch (error) {
        release();
        fail(exchange, error);
      }
    } catch (error) {
      open--;
      fail(exchange, error);
    }
  }

  function fail({ target, reply }: Exchange, error: unknown): void {
    if (error instanceof Refused) reply(403, refuse(error));
    else
      reply(
        502,
        `sandbox could not reach ${target && formatRule(target)}: ${codeOf(error) ?? messageOf(error)}.`,
      );
  }

  function plainTarget({ url = "", socket }: IncomingMessage): HostPort | undefined {
    return /^http:\/\//i.test(url) ? targetOfUrl(url) : plainTunnels.get(socket);
  }

  server.on("request", (request, response) => {
    const target = plainTarget(request);
    if (!target && request.url === "/refused") return void response.end(options.explain());
    const exchange: Exchange = {
      target,
      scheme: "http",
      client: request.socket,
      reply: replyOn(response),
    };
    serve(exchange, (to, outbound) =>
      forwardRequest(request, response, to, outbound, (error) => fail(exchange, error)),
    );
  });

  server.on("upgrade", (request, client, head) => {
    client.on("error", ignore).unshift(head);
    const exchange: Exchange = {
      target: plainTarget(request),
      scheme: "http",
      client,
      reply: replyRaw(client),
    };
    serve(exchange, (target, outbound) => forwardUpgrade(request, client, target, outbound));
  });

  server.on("connect", (request, client, head) => {
    client.on("error", ignore).unshift(head);
    const { host, port } = readAuthority(request.url ?? "") ?? {};
    const target = host && port && !plainTunnels.has(client) ? { host, port } : undefined;
    const established = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (target?.port === 80 && !(judgeName(options.policy(), target) instanceof Refused)) {
      plainTunnels.set(client, target);
      client.write(established);
      return accept(client);
    }
    serve({ target, scheme: "https", client, reply: replyRaw(client) }, (to, { socket }) => {
      client.write(established);
      splice(client, checkedTunnel(socket, to, options.policy(), refuse));
    });
  });

  return accept;
}

interface Exchange {
  /** Unset: the request names none. */
  target: HostPort | undefined;
  scheme: "http" | "https";
  client: Duplex;
  reply: Reply;
}
