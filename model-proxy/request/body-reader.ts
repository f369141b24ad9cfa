import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf, SandboxError } from "../../common/errors.ts";
import { decompress } from "../decompress.ts";
import { MAX_HELD_BYTES } from "../framings/framing.ts";

/** Gives a request's body, decompressed, or `undefined` past the limit. */
export type BodyReader = (
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<Buffer | undefined>;

/** All open requests share one limit, so that no number of them can fill the host's memory. */
export function createBodyReader(): BodyReader {
  let bytesInFlight = 0;
  return async (request, response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.once("close", () => {
      bytesInFlight -= size;
    });
    try {
      const sent = request.iterator({ destroyOnReturn: false });
      for await (const chunk of await decompress(sent, request.headers["content-encoding"])) {
        if (response.closed || bytesInFlight + chunk.length > MAX_HELD_BYTES) return undefined;
        chunks.push(chunk);
        size += chunk.length;
        bytesInFlight += chunk.length;
      }
      return Buffer.concat(chunks);
    } catch (cause) {
      throw new SandboxError(`the request cannot be read: ${messageOf(cause)}`, { cause });
    } finally {
      request.resume();
    }
  };
}
