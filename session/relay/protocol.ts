import type { Http2Session, Settings } from "node:http2";

/**
 * The relay is an HTTP/2 client, and the host its server. Each request is a POST to one of these:
 * - `open`: the stream is one connection to the service named in the `service` header.
 * - `order`: waits until the host wants something. A `dial` header in the response makes the stream
 *   a connection to that port. `listen` asks for a listener and `stop` closes one. The request's
 *   body then says `ORDER_DONE`, or what failed.
 * - `drop`: asks the host to reset the stream in the `stream` header. The relay resets none itself,
 *   because an HTTP/2 server hangs up on a client that does so a thousand times.
 */
export const RELAY_PATHS = { open: "/open", order: "/order", drop: "/drop" } as const;

export const ORDER_DONE = "done";

const MIB = 1024 * 1024;

export const SESSION_OPTIONS: { settings: Settings; maxSessionMemory: number } = {
  settings: {
    initialWindowSize: MIB / 2,
    maxFrameSize: MIB / 4,
    enablePush: false,
    maxConcurrentStreams: 16_384,
  },
  // In megabytes. Set high, because past it Node refuses new streams, hook calls too. The windows
  // and the counts bound the memory.
  maxSessionMemory: 4096,
};

/**
 * Raises the bytes in flight for all streams together from HTTP/2's 64 kB, which caps throughput.
 * A transport that can hold less, as OpenShell's, paces itself.
 */
export function widenWindow(session: Http2Session): void {
  session.setLocalWindowSize(8 * MIB);
}
