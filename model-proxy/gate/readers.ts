import { type Framing, MAX_HELD_BYTES } from "../framings/framing.ts";
import { sseFraming } from "../framings/sse.ts";
import { asObject, type JsonObject } from "../json.ts";
import {
  type CallJudge,
  END_OF_STREAM,
  judgeCallsIn,
  type WireProtocol,
} from "../protocols/protocol.ts";

/** Takes each next chunk of a reply, then `undefined` at its end, and gives what may pass. */
export type ReplyReader = (chunk: Buffer | undefined) => AsyncIterable<string | Uint8Array>;

const KEEP_ALIVE_MS = 10_000;

/**
 * The reader for a reply that starts with `first`, or `undefined` while only white space has come.
 * The first bytes count for more than the label, since clients parse a reply as what they asked
 * for.
 */
export async function readerFor(
  first: Buffer,
  type: string,
  protocol: WireProtocol,
  judge: CallJudge,
): Promise<ReplyReader | undefined> {
  if (first[0] === 0) {
    const { bedrockFraming } = await import("../framings/bedrock.ts");
    return streamReader(bedrockFraming, protocol, judge);
  }
  const start = first.toString().trimStart();
  if (!start) return undefined;
  if (isEventStream(start, type)) return streamReader(sseFraming, protocol, judge);
  return wholeReader(protocol, judge);
}

function isEventStream(start: string, type: string): boolean {
  if (/^(data|event|id|retry)?:/.test(start)) return true;
  return /event-stream/i.test(type) && !/^[[{]/.test(start);
}

function streamReader(framing: Framing, protocol: WireProtocol, judge: CallJudge): ReplyReader {
  const framesIn = framing.reader();
  const gate = protocol.gateEvents(judge);
  let lastSentAt = Date.now();
  /** When the last event passed that was more than a sign of life. */
  let lastProgressAt = lastSentAt;
  let heldBytes = 0;

  async function pass(event: JsonObject): Promise<JsonObject[]> {
    let passed = await gate.pass(event);
    const now = Date.now();
    if (passed.some(({ type }) => type !== "ping")) {
      lastProgressAt = now;
      lastSentAt = now;
    } else if (gate.keepAlive && passed.length === 0 && now - lastSentAt > KEEP_ALIVE_MS) {
      passed = gate.keepAlive(now - lastProgressAt);
      lastSentAt = now;
    }
    return passed;
  }

  return async function* (chunk) {
    for (const { event, bytes } of framesIn(chunk)) {
      if (!event) {
        yield bytes;
        continue;
      }
      const passed = await pass(event);
      if (!passed.includes(event)) heldBytes += bytes.length;
      if (heldBytes > MAX_HELD_BYTES) throw new Error("they are too large");
      for (const next of passed) yield next === event ? bytes : framing.write(next);
    }
    if (chunk) return;
    // Some servers just stop, with no event to say so.
    for (const next of await gate.pass(END_OF_STREAM)) {
      if (next !== END_OF_STREAM) yield framing.write(next);
    }
  };
}

function wholeReader({ callsIn }: WireProtocol, judge: CallJudge): ReplyReader {
  const chunks: Buffer[] = [];
  let size = 0;
  return async function* (chunk) {
    if (chunk) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_HELD_BYTES) throw new Error("it is too large");
      return;
    }
    const text = new TextDecoder().decode(Buffer.concat(chunks));
    // Gemini streams a JSON array unless it is asked for events.
    const whole = { reply: JSON.parse(text) as unknown };
    const passed = await judgeCallsIn(
      whole,
      ({ reply }) => [reply].flat().map(asObject).flatMap(callsIn),
      judge,
    );
    yield passed === whole ? text : JSON.stringify(passed.reply);
  };
}
