import { EventStreamCodec } from "@smithy/eventstream-codec";
import { record, stringOf } from "../json.ts";
import { CUT_OFF, type Frame, type Framing, SIZE_LIMIT } from "./framing.ts";

const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from);

const CHUNK_HEADERS = {
  ":message-type": { type: "string", value: "event" },
  ":event-type": { type: "string", value: "chunk" },
  ":content-type": { type: "string", value: "application/json" },
} as const;

/** AWS's binary event stream. Each message starts with its length, and a chunk holds one event in base64. */
export const bedrock: Framing = {
  reader() {
    let waiting = Buffer.alloc(0);
    return (chunk) => {
      if (!chunk && waiting.length > 0) throw new Error(CUT_OFF);
      if (chunk) waiting = Buffer.concat([waiting, chunk]);
      const frames: Frame[] = [];
      while (waiting.length >= 4) {
        const length = waiting.readUInt32BE();
        if (length > SIZE_LIMIT) throw new Error("an event is too large");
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

function frameOf(bytes: Buffer): Frame {
  const { headers, body } = codec.decode(bytes);
  if (headers[":message-type"]?.value !== "event") return { bytes };
  const payload = stringOf(record(JSON.parse(Buffer.from(body).toString())).bytes);
  return { event: record(JSON.parse(Buffer.from(payload, "base64").toString())), bytes };
}
