import type { JsonObject } from "../json.ts";

/** The most that is kept in memory for one request, reply or event. */
export const MAX_HELD_BYTES = 64 * 2 ** 20;

export const ENDED_MID_EVENT = "it ended in the middle of an event";

export interface StreamFrame {
  /** Absent for a frame that can hold no call, such as a comment. */
  event?: JsonObject;
  /** What to send when it passes unchanged. */
  bytes: string | Uint8Array;
}

/** How a stream's events are put into bytes. */
export interface Framing {
  /**
   * Takes each next chunk, then `undefined` at the end, and gives the frames that are complete by
   * then. It throws on a bad frame, and on half of one at the end.
   */
  reader(): (chunk: Buffer | undefined) => StreamFrame[];
  write(event: JsonObject): string | Uint8Array;
}
