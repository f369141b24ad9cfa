import { pipeline } from "node:stream";
import { debugLog } from "../common/debug.ts";

const debug = debugLog("model");

/** The bytes of a body that has this `content-encoding`. Throws on one that it does not know. */
export async function decompress(
  body: AsyncIterable<Buffer>,
  contentEncoding: string | undefined,
): Promise<AsyncIterable<Buffer>> {
  const encoding = contentEncoding?.toLowerCase() || "identity";
  if (encoding === "identity") return body;
  if (!["gzip", "deflate", "br"].includes(encoding)) {
    throw new Error("its body has an unknown content-encoding");
  }
  const { createBrotliDecompress, createUnzip } = await import("node:zlib");
  const decoder = encoding === "br" ? createBrotliDecompress() : createUnzip();
  // A failure also destroys the decoder, which is how its reader learns of it.
  return pipeline(body, decoder, (error) => {
    if (error) debug.dropped("decompressing a body")(error);
  });
}
