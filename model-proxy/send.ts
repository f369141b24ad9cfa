import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { pipeline } from "node:stream";
import { codeOf } from "../common/errors.ts";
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
  body: Buffer;
  signal: AbortSignal;
}

/** Decoded, and with no trace of the key. */
export interface ModelReply {
  status: number;
  headers: Record<string, string>;
  body: AsyncIterable<Buffer>;
}

/** Sends one request upstream with the real key. */
export async function send(
  upstream: Upstream,
  route: Route,
  asked: ModelRequest,
): Promise<ModelReply> {
  const reply = await replyTo(upstream, route, asked);
  const status = reply.statusCode ?? 502;
  const key = keyToMask(upstream, status);
  const secrets = [...(key ? [key] : []), ...headerValuesToMask(upstream, status)];
  const body = bodyForAgent(asked.endpoint, await decoded(reply));
  return {
    status,
    headers: headersForAgent(reply.headers, upstream, secrets),
    body: secrets.reduce<AsyncIterable<Buffer>>(maskKeyInStream, body),
  };
}

function replyTo(upstream: Upstream, route: Route, asked: ModelRequest): Promise<IncomingMessage> {
  const base = new URL(upstream.baseUrl);
  const search = new URLSearchParams([...base.searchParams, ...asked.endpoint.query]).toString();
  const path = route.origin + upstreamPath(asked.endpoint, base) + (search && `?${search}`);
  const headers = {
    ...headersForUpstream(asked.headers, upstream),
    ...route.headers,
    host: base.host,
    "content-length": asked.body.length,
  };
  return new Promise((resolve, reject) => {
    let answered = false;
    const sent = request(
      { agent: route.agent, method: asked.method, path, headers, signal: asked.signal },
      (reply) => {
        answered = true;
        resolve(reply);
      },
    );
    sent.on("error", (error) => {
      // The upstream closed a kept-alive connection just as it was taken from the pool.
      const stale =
        !answered && sent.reusedSocket && ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
      if (stale) resolve(replyTo(upstream, route, asked));
      else reject(error);
    });
    sent.end(asked.body);
  });
}

/** We ask for no compression, but some gateways compress regardless. */
async function decoded(reply: IncomingMessage): Promise<AsyncIterable<Buffer>> {
  const encoding = reply.headers["content-encoding"]?.toLowerCase() || "identity";
  if (encoding === "identity") return reply;
  if (!["gzip", "deflate", "br"].includes(encoding))
    throw new Error("its reply has an unknown content-encoding");
  const { createBrotliDecompress, createUnzip } = await import("node:zlib");
  // A failure destroys the decoder, which is how its reader learns of it.
  return pipeline(reply, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}
