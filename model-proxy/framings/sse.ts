import { createParser, type EventSourceMessage } from "eventsource-parser";
import { asObject, isObject } from "../json.ts";
import { END_OF_STREAM } from "../protocols/protocol.ts";
import { ENDED_MID_EVENT, type Framing, MAX_HELD_BYTES, type StreamFrame } from "./framing.ts";

/** Server-sent events. Each is written anew, so that the agent cannot split it another way. */
export const sseFraming: Framing = {
  reader() {
    const decoder = new TextDecoder();
    const frames: StreamFrame[] = [];
    /** The lines since the last event that are no field. */
    let stray = "";
    const parser = createParser({
      maxBufferSize: MAX_HELD_BYTES,
      onEvent(message) {
        stray = "";
        frames.push(frameOf(message));
      },
      onComment: (comment) => frames.push({ bytes: `: ${oneLineOnly(comment)}\n\n` }),
      onError(error) {
        if (error.type === "max-buffer-size-exceeded") throw error;
        if (stray.length < MAX_HELD_BYTES) stray += error.line ?? "";
      },
    });

    function finish(): void {
      // Some servers leave out the blank line after their last event.
      parser.feed("\n\n");
      // Gemini reports a failure in mid-stream as bare JSON.
      if (stray.startsWith("{"))
        frames.push({ bytes: JSON.stringify({ error: asObject(JSON.parse(stray)).error }) });
    }

    return (chunk) => {
      try {
        if (chunk) parser.feed(decoder.decode(chunk, { stream: true }));
        else finish();
      } catch (cause) {
        throw chunk ? cause : new Error(ENDED_MID_EVENT, { cause });
      }
      return frames.splice(0);
    };
  },
  write: (event) =>
    format(typeof event.type === "string" ? event.type : undefined, JSON.stringify(event)),
};

function frameOf({ event: name, data }: EventSourceMessage): StreamFrame {
  const bytes = format(name, data);
  if (data.trim() === "[DONE]") return { event: END_OF_STREAM, bytes };
  if (!data.includes("{")) return { bytes };
  const event: unknown = JSON.parse(data);
  if (!isObject(event)) throw new Error("an event is not a JSON object");
  // Some clients go by the event's name, and others by its type.
  const unnamed = name && name !== "message" && event.type === undefined;
  return { event: unnamed ? { type: name, ...event } : event, bytes };
}

function format(name: string | undefined, data: string): string {
  const nameLine = name ? `event: ${oneLineOnly(name)}\n` : "";
  return `${nameLine}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

/** Removes all that ends a line for some client. Python's take several control characters. */
function oneLineOnly(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ");
}
