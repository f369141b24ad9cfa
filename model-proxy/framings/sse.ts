import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isRecord, record } from "../json.ts";
import { DONE } from "../protocols/protocol.ts";
import { CUT_OFF, type Frame, type Framing, SIZE_LIMIT } from "./framing.ts";

/** Server-sent events. Each is written anew from its fields, so the agent cannot split it otherwise than we did. */
export const sse: Framing = {
  reader() {
    const decoder = new TextDecoder();
    const frames: Frame[] = [];
    /** The lines since the last event that are no field. */
    let stray = "";
    const parser = createParser({
      maxBufferSize: SIZE_LIMIT,
      onEvent(message) {
        stray = "";
        frames.push(frameOf(message));
      },
      onComment: (comment) => frames.push({ bytes: `: ${oneLineOnly(comment)}\n\n` }),
      onError(error) {
        if (error.type === "max-buffer-size-exceeded") throw error;
        if (stray.length < SIZE_LIMIT) stray += error.line ?? "";
      },
    });

    function finish(): void {
      // Some servers leave out the blank line after their last event.
      parser.feed("\n\n");
      // Gemini reports a failure in mid-stream as bare JSON.
      if (stray.startsWith("{"))
        frames.push({ bytes: JSON.stringify({ error: record(JSON.parse(stray)).error }) });
    }

    return (chunk) => {
      try {
        if (chunk) parser.feed(decoder.decode(chunk, { stream: true }));
        else finish();
      } catch (cause) {
        throw chunk ? cause : new Error(CUT_OFF, { cause });
      }
      return frames.splice(0);
    };
  },
  write: (event) =>
    format(typeof event.type === "string" ? event.type : undefined, JSON.stringify(event)),
};

function frameOf({ event: name, data }: EventSourceMessage): Frame {
  const bytes = format(name, data);
  if (data.trim() === "[DONE]") return { event: DONE, bytes };
  if (!data.includes("{")) return { bytes };
  const event: unknown = JSON.parse(data);
  if (!isRecord(event)) throw new Error("an event is not a JSON object");
  // Some clients go by the event's name, and others by its type.
  const unnamed = name && name !== "message" && event.type === undefined;
  return { event: unnamed ? { type: name, ...event } : event, bytes };
}

function format(name: string | undefined, data: string): string {
  return `${name ? `event: ${oneLineOnly(name)}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

/** Python's clients also end a line at several control characters and separators. */
function oneLineOnly(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ");
}
