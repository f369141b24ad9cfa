import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { codeOf, messageOf, SandboxError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { ignore } from "../common/splice.ts";
import { oneLine } from "../common/text.ts";
import type { System } from "../network/system.ts";
import { findEndpoint } from "./endpoints.ts";
import { SIZE_LIMIT } from "./framings/framing.ts";
import { openExchange } from "./gate/exchange.ts";
import type { WireGate } from "./gate.ts";
import { createBodyReader } from "./request-bodies.ts";
import type { Route } from "./route.ts";
import { send } from "./send.ts";
import { STALL_SECONDS, troubleWith } from "./troubles.ts";
import type { Upstream } from "./upstream.ts";

export interface ModelProxyOptions {
  upstream: Upstream;
  /** The host's environment, for its proxy and CA settings. */
  env: Env;
  /** Without it, no tool call is judged on the wire. */
  gate?: WireGate;
  /** A line for the user, once for each way in which the upstream fails. */
  notify?(line: string): void;
  /** How names are resolved and addresses dialled. */
  system?: System;
  /** The way to the upstream. Default: from this machine. */
  route?(): Promise<Route>;
}

export interface ModelProxy {
  /** Serves one connection that the agent made. */
  accept(connection: Duplex): void;
  close(): void;
}

const MAX_NOTICES = 10;

/** Carries the agent's model requests to one upstream, and adds the key that the sandbox never sees. */
export function createModelProxy(options: ModelProxyOptions): ModelProxy {
  const { upstream, env, gate, notify, system } = options;
  const base = new URL(upstream.baseUrl);
  let route: Promise<Route> | undefined;
  const connections = new Set<Duplex>();
  const bodyOf = createBodyReader();
  const told = new Set<string>();

  function tell(trouble: string | undefined): void {
    if (!trouble || told.has(trouble) || told.size >= MAX_NOTICES) return;
    told.add(trouble);
    notify?.(`The model service at ${base.host} ${trouble}.`);
  }

  async function serve(
    asked: IncomingMessage,
    answer: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const { method = "", url = "", headers } = asked;
    // Codex falls back to plain HTTP at once on 426, and retries for seconds on any other status.
    if (headers.upgrade?.toLowerCase() === "websocket")
      return refuse(answer, 426, "WebSocket is not carried");
    if (method === "HEAD") return void answer.end();
    const endpoint = findEndpoint(method, url, upstream.provider);
    if (!endpoint) return refuse(answer, 404, `${method} ${url} is not a model endpoint`);
    const body = await bodyOf(asked, answer);
    asked.resume();
    if (!body)
      return refuse(answer, 413, `open model requests may hold ${SIZE_LIMIT / 2 ** 20} MB in all`);

    const exchange = gate && endpoint.protocol && openExchange(gate, endpoint.protocol, body);
    const stall = setTimeout(
      tell,
      STALL_SECONDS * 1000,
      `has sent nothing for ${STALL_SECONDS} s`,
    ).unref();
    answer.once("close", () => clearTimeout(stall));
    route ??=
      options.route?.() ?? import("./route.ts").then(({ routeTo }) => routeTo(base, env, system));
    const request = { method, endpoint, headers, body: exchange?.body ?? body, signal };
    const reply = await send(upstream, await route, request);
    if (reply.status >= 300 && reply.status < 400 && reply.status !== 304) {
      const advice = `Put the final address in ${upstream.provider.baseUrlVariable}`;
      return refuse(answer, 400, `${base.host} redirects (${reply.status}). ${advice}`);
    }
    if (endpoint.protocol) tell(troubleWith(reply.status, upstream));
    const judged =
      reply.status < 300 && exchange?.filter(reply.body, reply.headers["content-type"] ?? "");
    // The head waits for the first bytes, so that a reply that is withheld whole can still become a clear error.
    for await (const piece of judged || reply.body) {
      stall.refresh();
      if (!answer.headersSent) answer.writeHead(reply.status, reply.headers);
      if (!answer.write(piece)) await once(answer, "drain", { signal });
    }
    if (!answer.headersSent) answer.writeHead(reply.status, reply.headers);
    answer.end();
  }

  const server = createServer({ keepAliveTimeout: 0 }, (asked, answer) => {
    const abandoned = new AbortController();
    answer.once("close", () => abandoned.abort());
    serve(asked, answer, abandoned.signal).catch((error) => {
      const cause =
        codeOf(error) === "ECONNRESET"
          ? "the connection was cut"
          : messageOf(error) || codeOf(error);
      if (!abandoned.signal.aborted && !(error instanceof SandboxError))
        tell(`failed: ${oneLine(cause ?? "")}`);
      // Ending the connection, and not the reply, lets what was written arrive and still shows the break.
      if (answer.headersSent) answer.socket?.end(() => answer.destroy());
      else if (error instanceof SandboxError) refuse(answer, 400, error.message);
      else refuse(answer, 502, `${base.host}: ${cause}`);
    });
  });
  return {
    accept(connection) {
      connections.add(connection.once("close", () => connections.delete(connection)));
      server.emit("connection", connection);
    },
    close() {
      for (const connection of connections) connection.destroy();
      route?.then(({ agent }) => agent.destroy(), ignore);
    },
  };
}

/** An error in a shape that the clients of all four protocols can show. They retry a 502, and no other. */
function refuse(answer: ServerResponse, code: number, problem: string): void {
  const error = {
    type: code === 502 ? "api_error" : "invalid_request_error",
    code,
    message: `sandbox: ${problem}`,
  };
  answer
    .writeHead(code, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error }));
}
