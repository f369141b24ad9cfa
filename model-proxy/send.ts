import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { codeOf } from "../common/errors.ts";
import { decompress } from "./decompress.ts";
import { bodyForAgent, type Endpoint, upstreamPath } from "./endpoints.ts";
import { headersForAgent, headersForUpstream, headerValuesToMask } from "./headers.ts";
import { keyToMask, maskKeyInStream } from "./mask-key.ts";
import type { Route } from "./route.ts";
import type { Upstream } from "./upstream.ts";

export interface ModelRequest {
  method: string;
  endpoint: Endpoint;
  /** As the agent sent them. */
  headers: IncomingHttpHeaders;
  /** Uncompressed JSON, or nothing. */
  body: Buffer;
  signal: AbortSignal;
}

/** Decompressed, and with no trace of the key. */
export interface ModelReply {
  status: number;
  headers: Record<string, string>;
  body: AsyncIterable<Buffer>;
}

/** Sends one request upstream with the real key. */
export async function send(
  upstream: Upstream,
  route: Route,
  request: ModelRequest,
): Promise<ModelReply> {
  const reply = await sendRaw(upstream, route, request);
  const status = reply.statusCode ?? 502;
  const key = keyToMask(upstream, status);
  const secrets = headerValuesToMask(upstream, status);
  if (key) secrets.unshift(key);
  // We ask for no compression, but some gateways compress regardless.
  const decompressed = await decompress(reply, reply.headers["content-encoding"]);
  const body = bodyForAgent(request.endpoint, decompressed);
  return {
    status,
    headers: headersForAgent(reply.headers, upstream, secrets),
    body: secrets.reduce<AsyncIterable<Buffer>>(maskKeyInStream, body),
  };
}

function sendRaw(
  upstream: Upstream,
  route: Route,
  request: ModelRequest,
): Promise<IncomingMessage> {
  const { method, endpoint, body, signal } = request;
  const base = new URL(upstream.baseUrl);
  const search = new URLSearchParams([...base.searchParams, ...endpoint.query]).toString();
  let path = route.origin + upstreamPath(endpoint, base);
  if (search) path += `?${search}`;
  const headers = {
    ...headersForUpstream(request.headers, upstream),
    ...route.headers,
    host: base.host,
    "content-length": body.length,
  };
  return new Promise((resolve, reject) => {
    let answered = false;
    const sent = httpRequest({ agent: route.agent, method, path, headers, signal }, (reply) => {
      answered = true;
      resolve(reply);
    });
    sent.on("error", (error) => {
      // Try again if the upstream closed a kept-alive connection just as it left the pool.
      const wasClosed = ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
      if (wasClosed && sent.reusedSocket && !answered) resolve(sendRaw(upstream, route, request));
      else reject(error);
    });
    sent.end(body);
  });
}
