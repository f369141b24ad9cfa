import { type Framing, SIZE_LIMIT } from "../framings/framing.ts";
import { sse } from "../framings/sse.ts";
import { record } from "../json.ts";
import { DONE, type Judge, judged, type WireProtocol } from "../protocols/protocol.ts";

/** Takes each next chunk of a reply, then `undefined` at its end, and gives what may pass. */
export type Reader = (chunk: Buffer | undefined) => AsyncIterable<string | Uint8Array>;

const KEEP_ALIVE_MS = 10_000;

/**
 * The reader for a reply that starts with `first`, or `undefined` while only white space has come.
 * Clients parse a reply as what they asked for, whatever its label, so its first bytes count for more.
 */
export async function readerFor(
  first: Buffer,
  type: string,
  protocol: WireProtocol,
  judge: Judge,
): Promise<Reader | undefined> {
  if (first[0] === 0)
    return streamReader((await import("../framings/bedrock.ts")).bedrock, protocol, judge);
  const start = first.toString().trimStart();
  if (!start) return undefined;
  const streamed =
    /^(data|event|id|retry)?:/.test(start) || (/event-stream/i.test(type) && !/^[[{]/.test(start));
  return streamed ? streamReader(sse, protocol, judge) : wholeReader(protocol, judge);
}

function streamReader(
  framing: Framing,
  { gateEvents, keepAlive }: WireProtocol,
  judge: Judge,
): Reader {
  const framesIn = framing.reader();
  const gateEvent = gateEvents(judge);
  let lastSent = Date.now();
  let heldBytes = 0;
  return async function* (chunk) {
    for (const { event, bytes } of framesIn(chunk)) {
      if (!event) {
        yield bytes;
        continue;
      }
      const passed = await gateEvent(event);
      heldBytes += passed.includes(event) ? 0 : bytes.length;
      if (heldBytes > SIZE_LIMIT) throw new Error("they are too large");
      if (passed.length === 0 && keepAlive && Date.now() - lastSent > KEEP_ALIVE_MS)
        passed.push(keepAlive);
      if (passed.length > 0) lastSent = Date.now();
      for (const next of passed) yield next === event ? bytes : framing.write(next);
    }
    // Some servers just stop, with no event to say so.
    for (const next of chunk ? [] : await gateEvent(DONE))
      if (next !== DONE) yield framing.write(next);
  };
}

function wholeReader({ callsIn }: WireProtocol, judge: Judge): Reader {
  const chunks: Buffer[] = [];
  let size = 0;
  return async function* (chunk) {
    if (chunk) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > SIZE_LIMIT) throw new Error("it is too large");
      return;
    }
    const text = new TextDecoder().decode(Buffer.concat(chunks));
    // Gemini streams a JSON array unless it is asked for events.
    const whole = { reply: JSON.parse(text) as unknown };
    const passed = await judged(
      whole,
      ({ reply }) => [reply].flat().map(record).flatMap(callsIn),
      judge,
    );
    yield passed === whole ? text : JSON.stringify(passed.reply);
  };
}
