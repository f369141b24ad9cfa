import type { ServerResponse } from "node:http";
import type { Duplex } from "node:stream";

/** Answers a client of the proxy with one line. It is also the reason phrase, as that is all that pip and npm show. */
export type Reply = (status: number, line: string) => void;

export function replyOn(response: ServerResponse): Reply {
  return (status, line) => {
    if (!response.headersSent)
      response.writeHead(status, ascii(line), { "content-type": "text/plain" }).end(`${line}\n`);
  };
}

/** For a connection that the HTTP server has handed over. */
export function replyRaw(client: Duplex): Reply {
  return (status, line) => {
    const text = ascii(line);
    const headers = `Content-Type: text/plain\r\nContent-Length: ${text.length + 1}\r\nConnection: close`;
    client.resume().end(`HTTP/1.1 ${status} ${text}\r\n${headers}\r\n\r\n${text}\n`);
  };
}

function ascii(line: string): string {
  return line.replace(/[^ -~]/g, " ");
}
