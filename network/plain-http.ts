import { type ClientRequest, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { HOP_BY_HOP } from "../common/hop-by-hop.ts";
import { ignore, splice } from "../common/splice.ts";
import type { Outbound } from "./outbound.ts";
import { formatRule, type HostPort } from "./rule.ts";

export const MAX_HEADER_BYTES = 65_536;

/** Sends a plain HTTP request on, and streams the answer back. */
export function forwardRequest(
  from: IncomingMessage,
  response: ServerResponse,
  target: HostPort,
  outbound: Outbound,
  fail: (error: unknown) => void,
): void {
  const sent = send(from, target, outbound, ["Connection", "close"]);
  sent.on("error", (error) => (response.headersSent ? response.destroy() : fail(error)));
  sent.once("response", (answer) => {
    try {
      if (outbound.via && answer.statusCode === 407)
        throw new Error("the host's proxy answered 407");
      const headers = endToEndHeaders(answer);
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
  target: HostPort,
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
    const headers = [...endToEndHeaders(answer), "Connection", "close"];
    client.resume().write(headOf(answer, headers), "latin1");
    answer.on("error", () => client.destroy()).pipe(client);
  });
}

/** `Host` is always the target that was judged, whatever the client wrote. */
function send(
  from: IncomingMessage,
  target: HostPort,
  { socket, via }: Outbound,
  hop: string[],
): ClientRequest {
  const host = formatRule({ ...target, port: target.port === 80 ? undefined : target.port });
  const path = (from.url ?? "").replace(/^(http:\/\/[^/?]*)?\/?/i, "/");
  const headers = ["Host", host, ...endToEndHeaders(from), ...hop];
  // Node frames the body as this header says. Without it, a GET's body would be a second request.
  const encoding = from.headers["transfer-encoding"];
  if (encoding !== undefined) headers.push("Transfer-Encoding", encoding);
  return request({
    method: from.method,
    path: via ? `http://${host}${path}` : path,
    headers: [...headers, ...Object.entries(via?.headers ?? {}).flat()],
    maxHeaderSize: MAX_HEADER_BYTES,
    createConnection: () => socket.on("error", ignore),
  });
}

/** A message's raw headers, as names and values in turn, without `Host` and the hop-by-hop ones. */
function endToEndHeaders({ rawHeaders }: IncomingMessage): string[] {
  const kept: string[] = [];
  for (let at = 0; at < rawHeaders.length; at += 2) {
    const [name = "", value = ""] = rawHeaders.slice(at, at + 2);
    if (!HOP_BY_HOP.test(name) && name.toLowerCase() !== "host") kept.push(name, value);
  }
  return kept;
}

function headOf({ statusCode, statusMessage }: IncomingMessage, headers: string[]): string {
  const lines = headers.map((part, at) => part + (at % 2 ? "\r\n" : ": "));
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines.join("")}\r\n`;
}
