import { type ClientRequest, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { HOP_BY_HOP } from "../common/hop-by-hop.ts";
import { splice } from "../common/splice.ts";
import type { Outbound } from "./outbound.ts";
import { formatRule, type HostPort } from "./rule.ts";

const debug = debugLog("egress");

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
  const breakOff = breakOffOnError(response, target);
  sent.on("error", (error) => {
    if (response.headersSent) breakOff(error);
    else fail(error);
  });
  sent.once("response", (answer) => {
    if (outbound.via && answer.statusCode === 407) {
      fail(new Error("the host's proxy answered 407"));
      return;
    }
    try {
      response.writeHead(answer.statusCode ?? 502, answer.statusMessage, endToEndHeaders(answer));
      answer.on("error", breakOff).pipe(response);
    } catch (error) {
      fail(error);
    }
  });
  sent.once("close", () => {
    if (!response.headersSent) fail(new Error("it sent no answer"));
  });
  response.once("close", () => outbound.socket.destroy());
  from.pipe(sent);
}

/**
 * Sends a request to upgrade on, such as a WebSocket's. Bytes flow freely only once the server has
 * agreed, because before that they could be a second request.
 */
export function forwardUpgrade(
  from: IncomingMessage,
  client: Duplex,
  target: HostPort,
  outbound: Outbound,
): void {
  const protocol = String(from.headers.upgrade);
  const sent = send(from, target, outbound, ["Connection", "Upgrade", "Upgrade", protocol]);
  const breakOff = breakOffOnError(client, target);
  sent.on("error", breakOff).end();
  sent.once("upgrade", (answer, server, head) => {
    client.write(formatHead(answer, answer.rawHeaders), "latin1");
    server.unshift(head);
    splice(client, server);
  });
  sent.once("response", (answer) => {
    const headers = [...endToEndHeaders(answer), "Connection", "close"];
    client.resume().write(formatHead(answer, headers), "latin1");
    answer.on("error", breakOff).pipe(client);
  });
}

/** Starts the onward request. Its `Host` is always the target that was judged. */
function send(
  from: IncomingMessage,
  target: HostPort,
  { socket, via }: Outbound,
  hopHeaders: string[],
): ClientRequest {
  const host = formatRule(target).replace(/:80$/, "");
  let path = (from.url ?? "").replace(/^(http:\/\/[^/?]*)?\/?/i, "/");
  const headers = ["Host", host, ...endToEndHeaders(from), ...hopHeaders];
  // Node frames the body as this header says. Without it, a GET's body would be a second request.
  const encoding = from.headers["transfer-encoding"];
  if (encoding !== undefined) headers.push("Transfer-Encoding", encoding);
  if (via) {
    path = `http://${host}${path}`;
    headers.push(...Object.entries(via.headers).flat());
  }
  return request({
    method: from.method,
    path,
    headers,
    maxHeaderSize: MAX_HEADER_BYTES,
    createConnection: () => socket,
  });
}

/** Makes an error handler that ends the client's side, so that it sees an incomplete answer. */
function breakOffOnError(
  client: Duplex | ServerResponse,
  target: HostPort,
): (error: Error) => void {
  return (error) => {
    debug.dropped(`a request to ${formatRule(target)}`)(error);
    client.destroy();
  };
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

function formatHead({ statusCode, statusMessage }: IncomingMessage, headers: string[]): string {
  let head = `HTTP/1.1 ${statusCode} ${statusMessage}\r\n`;
  for (let at = 0; at < headers.length; at += 2) head += `${headers[at]}: ${headers[at + 1]}\r\n`;
  return `${head}\r\n`;
}
