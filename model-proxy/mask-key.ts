import type { Upstream } from "./upstream.ts";

/**
 * The key to hide in a reply. Local servers take stand-ins such as `x` or `ollama`, which are no
 * secret and occur in ordinary text: hiding those would damage what the model wrote.
 */
export function keyToMask({ credential }: Upstream, status: number): string | undefined {
  const minLength = status < 300 ? 20 : 8;
  if (!credential || credential.value.length < minLength) return undefined;
  return credential.value;
}

export function maskKey(text: string, key: string | undefined): string {
  return key ? text.replaceAll(key, "*".repeat(key.length)) : text;
}

/** Hides the key in a stream. Only an ending that could start the key waits for the next chunk. */
export async function* maskKeyInStream(
  chunks: AsyncIterable<Buffer>,
  key: string,
): AsyncGenerator<Buffer> {
  let waiting = "";
  for await (const chunk of chunks) {
    const text = maskKey(waiting + chunk.toString("latin1"), key);
    let cut = Math.max(0, text.length - key.length + 1);
    while (cut < text.length && !key.startsWith(text.slice(cut))) cut++;
    waiting = text.slice(cut);
    if (cut > 0) yield Buffer.from(text.slice(0, cut), "latin1");
  }
  if (waiting) yield Buffer.from(waiting, "latin1");
}
