import type { IncomingMessage, ServerResponse } from "node:http";
import { SIZE_LIMIT } from "./framings/framing.ts";

/** Gives a request's body, or `undefined` past the limit. */
export type BodyReader = (
  asked: IncomingMessage,
  answer: ServerResponse,
) => Promise<Buffer | undefined>;

/** All open requests share one limit, so that no number of connections can fill the host's memory. */
export function createBodyReader(): BodyReader {
  let bytesInFlight = 0;
  return async (asked, answer) => {
    const chunks: Buffer[] = [];
    let size = 0;
    answer.once("close", () => {
      bytesInFlight -= size;
    });
    for await (const chunk of asked.iterator({ destroyOnReturn: false })) {
      if (answer.closed || bytesInFlight + chunk.length > SIZE_LIMIT) return undefined;
      chunks.push(chunk);
      size += chunk.length;
      bytesInFlight += chunk.length;
    }
    return Buffer.concat(chunks);
  };
}
