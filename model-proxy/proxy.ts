import { once } from "node:events";
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { codeOf, messageOf, SandboxError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { oneLine } from "../common/text.ts";
import type { System } from "../network/system.ts";
import { findEndpoint } from "./endpoints.ts";
import { MAX_HELD_BYTES } from "./framings/framing.ts";
import { type Exchange, openExchange } from "./gate/exchange.ts";
import type { WireGate } from "./gate.ts";
import { createBodyReader } from "./request/body-reader.ts";
import { createRequestFilter } from "./request/filter.ts";
import type { VendorNetwork } from "./request/vendor-access.ts";
import type { Route } from "./route.ts";
import { type ModelReply, send } from "./send.ts";
import type { Upstream } from "./upstream.ts";

export interface ModelProxyOptions {
  upstream: Upstream;
  /** The host's environment, for its proxy and CA settings. */
  env: Env;
  /** Without it, no tool call is judged on the wire, and no secret is hidden. */
  gate?: WireGate;
  /** Decides which hosts the vendor may be asked to dial. Without it, none. */
  network?: VendorNetwork;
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

const debug = debugLog("model");

const MAX_NOTICES = 10;
/**
 * When to tell the user of a silent upstream. Agents wait five minutes or more, and say nothing.
 */
const STALL_SECONDS = 90;

/** Carries the agent's model requests to one upstream, and adds the key that it never sees. */
export function createModelProxy(options: ModelProxyOptions): ModelProxy {
  const { upstream, env, gate, network, notify, system } = options;
  const base = new URL(upstream.baseUrl);
  const connections = new Set<Duplex>();
  const readBody = createBodyReader();
  const filterRequest = createRequestFilter(network, gate?.secrets);
  const reportedProblems = new Set<string>();
  let route: Promise<Route> | undefined;

  function reportProblem(problem: string | undefined): void {
    if (!problem || reportedProblems.has(problem) || reportedProblems.size >= MAX_NOTICES) return;
    reportedProblems.add(problem);
    notify?.(`The model service at ${base.host} ${problem}.`);
  }

  async function openRoute(): Promise<Route> {
    if (options.route) return options.route();
    const { routeTo } = await import("./route.ts");
    return routeTo(base, env, system);
  }

  /** Keeps the route once it is open. After a failure, the next request tries again. */
  function getRoute(): Promise<Route> {
    route ??= openRoute().catch((error: unknown) => {
      route = undefined;
      throw error;
    });
    return route;
  }

  async function serve(
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const { method = "", url = "", headers } = request;
    // Codex falls back to plain HTTP at once on 426, and retries for seconds on any other status.
    if (headers.upgrade?.toLowerCase() === "websocket") {
      return sendError(response, 426, "WebSocket is not carried");
    }
    if (method === "HEAD") {
      response.end();
      return;
    }
    const endpoint = findEndpoint(method, url, upstream.provider);
    if (!endpoint) return sendError(response, 404, `${method} ${url} is not a model endpoint`);
    const received = await readBody(request, response);
    if (!received) {
      const limit = `${MAX_HELD_BYTES / 2 ** 20} MB`;
      return sendError(response, 413, `open model requests may hold ${limit} in all`);
    }

    let exchange: Exchange | undefined;
    if (gate && endpoint.protocol) exchange = openExchange(gate, endpoint.protocol, received);
    const body = filterRequest(exchange?.body ?? received, endpoint.path);

    const silence = `has sent nothing for ${STALL_SECONDS} s`;
    const stall = setTimeout(reportProblem, STALL_SECONDS * 1000, silence).unref();
    response.once("close", () => clearTimeout(stall));
    const outgoing = { method, endpoint, headers: labelAsJson(headers, body), body, signal };
    const reply = await send(upstream, await getRoute(), outgoing);
    if (isRedirect(reply)) {
      const advice = `Put the final address in ${upstream.provider.baseUrlVariable}`;
      return sendError(response, 400, `${base.host} redirects (${reply.status}). ${advice}`);
    }
    if (endpoint.protocol) reportProblem(describeUpstreamError(reply.status, upstream));

    let pieces: AsyncIterable<string | Uint8Array> = reply.body;
    if (exchange && reply.status < 300) {
      pieces = exchange.filter(reply.body, reply.headers["content-type"] ?? "");
    }
    // The head waits for the first bytes, so that a reply that is withheld can become an error.
    for await (const piece of pieces) {
      stall.refresh();
      if (!response.headersSent) response.writeHead(reply.status, reply.headers);
      if (!response.write(piece)) await once(response, "drain", { signal });
    }
    if (!response.headersSent) response.writeHead(reply.status, reply.headers);
    response.end();
  }

  function fail(response: ServerResponse, error: unknown, agentLeft: boolean): void {
    const cause = describeFailure(error);
    debug(`a request failed: ${cause}`);
    const isRefusal = error instanceof SandboxError;
    if (!agentLeft && !isRefusal) reportProblem(`failed: ${oneLine(cause)}`);
    // Ending the connection, and not the reply, lets what was written arrive and shows the break.
    if (response.headersSent) response.socket?.end(() => response.destroy());
    else if (isRefusal) sendError(response, 400, error.message);
    else sendError(response, 502, `${base.host}: ${cause}`);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const closed = new AbortController();
    response.once("close", () => {
      closed.abort();
      const status = response.headersSent ? response.statusCode : "abandoned";
      debug(`${request.method} ${oneLine(request.url?.split("?")[0] ?? "")}: ${status}`);
    });
    serve(request, response, closed.signal).catch((error: unknown) =>
      fail(response, error, closed.signal.aborted),
    );
  });
  return {
    accept(connection) {
      connections.add(connection.once("close", () => connections.delete(connection)));
      server.emit("connection", connection);
    },
    close() {
      for (const connection of connections) connection.destroy();
      route?.then(({ agent }) => agent.destroy(), debug.dropped("opening the route"));
    },
  };
}

/** Labels a body as what it was checked as, so that the upstream cannot read it as a form. */
function labelAsJson(headers: IncomingHttpHeaders, body: Buffer): IncomingHttpHeaders {
  const { "content-encoding": _encoding, ...rest } = headers;
  return body.length > 0 ? { ...rest, "content-type": "application/json" } : rest;
}

function isRedirect({ status }: ModelReply): boolean {
  return status >= 300 && status < 400 && status !== 304;
}

/** What the user should hear of a status. Agents retry these for minutes, often in silence. */
function describeUpstreamError(status: number, { credential }: Upstream): string | undefined {
  if (status === 429) return "answered 429: a rate limit or a quota is used up";
  if (status >= 500) return `answered ${status}: it is overloaded or has a fault`;
  // The agent's own message would blame the placeholder key.
  if (status === 401 && credential) {
    return `answered 401: it does not take the key in ${credential.variable}`;
  }
  return undefined;
}

function describeFailure(error: unknown): string {
  if (codeOf(error) === "ECONNRESET") return "the connection was cut";
  return messageOf(error) || (codeOf(error) ?? "");
}

/** Sends an error that the clients of all four protocols can show. They retry only a 502. */
function sendError(response: ServerResponse, code: number, problem: string): void {
  const error = {
    type: code === 502 ? "api_error" : "invalid_request_error",
    code,
    message: `sandbox: ${problem}`,
  };
  response
    .writeHead(code, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error }));
}
