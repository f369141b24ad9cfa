import type { Json } from "../json.ts";

/** The most that is kept in memory for one request, reply or event. */
export const SIZE_LIMIT = 64 * 2 ** 20;

export const CUT_OFF = "it ended in the middle of an event";

export interface Frame {
  /** Absent for a frame that can hold no call, such as a comment. */
  event?: Json;
  /** What to send when it passes unchanged. */
  bytes: string | Uint8Array;
}

/** How a stream's events are put into bytes. */
export interface Framing {
  /**
   * Takes each next chunk, then `undefined` at the end, and gives the frames that are complete by then.
   * It throws on a bad frame, and on half of one at the end.
   */
  reader(): (chunk: Buffer | undefined) => Frame[];
  write(event: Json): string | Uint8Array;
}
