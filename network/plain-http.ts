import { type ClientRequest, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { ignore, splice } from "../common/splice.ts";
import type { Outbound } from "./outbound.ts";
import { formatRule, type Target } from "./rule.ts";

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade|expect|host)$/i;

export const MAX_HEADER_BYTES = 65_536;

/** Sends a plain HTTP request on, and streams the answer back. */
export function forwardRequest(
  from: IncomingMessage,
  response: ServerResponse,
  target: Target,
  outbound: Outbound,
  fail: (error: unknown) => void,
): void {
  const sent = send(from, target, outbound, ["Connection", "close"]);
  sent.on("error", (error) => (response.headersSent ? response.destroy() : fail(error)));
  sent.once("response", (answer) => {
    try {
      if (outbound.via && answer.statusCode === 407)
        throw new Error("the host's proxy answered 407");
      const headers = headersWithout(answer, HOP_BY_HOP, /^transfer-encoding$/i);
      response.writeHead(answer.statusCode ?? 502, answer.statusMessage, headers);
      answer.on("error", () => response.destroy()).pipe(response);
    } catch (error) {
      fail(error);
    }
  });
  sent.once("close", () => response.headersSent || fail(new Error("it sent no answer")));
  response.once("close", () => outbound.socket.destroy());
  from.pipe(sent);
}

/** The same for a WebSocket. Bytes flow freely only once the server has agreed, or they could be a second request. */
export function forwardUpgrade(
  from: IncomingMessage,
  client: Duplex,
  target: Target,
  outbound: Outbound,
): void {
  const sent = send(from, target, outbound, [
    "Connection",
    "Upgrade",
    "Upgrade",
    String(from.headers.upgrade),
  ]);
  sent.on("error", () => client.destroy()).end();
  sent.once("upgrade", (answer, server, head) => {
    client.write(headOf(answer, answer.rawHeaders), "latin1");
    server.unshift(head);
    splice(client, server);
  });
  sent.once("response", (answer) => {
    const headers = [
      ...headersWithout(answer, HOP_BY_HOP, /^transfer-encoding$/i),
      "Connection",
      "close",
    ];
    client.resume().write(headOf(answer, headers), "latin1");
    answer.on("error", () => client.destroy()).pipe(client);
  });
}

/** `Host` is always the target that was judged, whatever the client wrote. */
function send(
  from: IncomingMessage,
  target: Target,
  { socket, via }: Outbound,
  hop: string[],
): ClientRequest {
  const host = formatRule({ ...target, port: target.port === 80 ? undefined : target.port });
  const path = (from.url ?? "").replace(/^(http:\/\/[^/?]*)?\/?/i, "/");
  const headers = ["Host", host, ...headersWithout(from, HOP_BY_HOP), ...hop];
  return request({
    method: from.method,
    path: via ? `http://${host}${path}` : path,
    headers: [...headers, ...Object.entries(via?.headers ?? {}).flat()],
    maxHeaderSize: MAX_HEADER_BYTES,
    createConnection: () => socket.on("error", ignore),
  });
}

function headersWithout({ rawHeaders }: IncomingMessage, ...names: RegExp[]): string[] {
  return rawHeaders.filter(
    (_, at) => !names.some((name) => name.test(rawHeaders[at - (at % 2)] ?? "")),
  );
}

function headOf({ statusCode, statusMessage }: IncomingMessage, headers: string[]): string {
  const lines = headers.map((part, at) => part + (at % 2 ? "\r\n" : ": "));
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines.join("")}\r\n`;
}
