import { EventStreamCodec } from "@smithy/eventstream-codec";
import { asObject, asString } from "../json.ts";
import { ENDED_MID_EVENT, type Framing, MAX_HELD_BYTES, type StreamFrame } from "./framing.ts";

const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from);

const CHUNK_HEADERS = {
  ":message-type": { type: "string", value: "event" },
  ":event-type": { type: "string", value: "chunk" },
  ":content-type": { type: "string", value: "application/json" },
} as const;

/** AWS's binary event stream. A message starts with its length, and holds one event in base64. */
export const bedrockFraming: Framing = {
  reader() {
    let waiting = Buffer.alloc(0);
    return (chunk) => {
      if (!chunk && waiting.length > 0) throw new Error(ENDED_MID_EVENT);
      if (chunk) waiting = Buffer.concat([waiting, chunk]);
      const frames: StreamFrame[] = [];
      while (waiting.length >= 4) {
        const length = waiting.readUInt32BE();
        if (length > MAX_HELD_BYTES) throw new Error("an event is too large");
        if (length > waiting.length) break;
        frames.push(frameOf(waiting.subarray(0, length)));
        waiting = waiting.subarray(length);
      }
      return frames;
    };
  },
  write(event) {
    const bytes = Buffer.from(JSON.stringify(event)).toString("base64");
    return codec.encode({ headers: CHUNK_HEADERS, body: Buffer.from(JSON.stringify({ bytes })) });
  },
};

function frameOf(bytes: Buffer): StreamFrame {
  const { headers, body } = codec.decode(bytes);
  if (headers[":message-type"]?.value !== "event") return { bytes };
  const payload = asString(asObject(JSON.parse(Buffer.from(body).toString())).bytes);
  return { event: asObject(JSON.parse(Buffer.from(payload, "base64").toString())), bytes };
}
