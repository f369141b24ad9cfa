import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { debugLog } from "./debug.ts";
import { codeOf } from "./errors.ts";

const debug = debugLog("log");

/** A log that is kept as numbered files, of which the oldest are dropped. */
export interface LogLayout {
  folder: string;
  /** The name of the file with this number. */
  fileName(segment: number): string;
  firstSegment: number;
  /** A file that has reached this size gets no more. */
  segmentBytes: number;
  /** How many files are kept. */
  segments: number;
}

/** A place in a log. */
export interface LogPosition {
  segment: number;
  offset: number;
}

/** Appends to a log. No file is ever renamed, so several processes can write without a lock. */
export class LogWriter {
  readonly #layout: LogLayout;
  #segment: number;
  #descriptor: number | undefined;

  constructor(layout: LogLayout) {
    this.#layout = layout;
    this.#segment = layout.firstSegment;
  }

  /** Writes all of `data` to one file. Throws if the disk is full. */
  append(data: string | Uint8Array): void {
    if (this.#descriptor !== undefined && !this.#hasRoom(this.#descriptor)) this.close();
    this.#descriptor ??= this.#openLastSegment();
    writeFileSync(this.#descriptor, data);
  }

  /** Where what this writer has appended ends. */
  position(): LogPosition {
    const offset = this.#descriptor === undefined ? 0 : fstatSync(this.#descriptor).size;
    return { segment: this.#segment, offset };
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #hasRoom(descriptor: number): boolean {
    const { size, nlink } = fstatSync(descriptor);
    return size < this.#layout.segmentBytes && nlink > 0;
  }

  #openLastSegment(): number {
    const layout = this.#layout;
    mkdirSync(layout.folder, { recursive: true, mode: 0o700 });
    const existing = listSegments(layout);
    for (let segment = existing.at(-1) ?? layout.firstSegment; ; segment++) {
      const descriptor = openSync(segmentPath(layout, segment), "a", 0o600);
      if (!this.#hasRoom(descriptor)) {
        closeSync(descriptor);
        continue;
      }
      for (const old of existing) {
        if (old <= segment - layout.segments) rmSync(segmentPath(layout, old), { force: true });
      }
      this.#segment = segment;
      return descriptor;
    }
  }
}

const CHUNK_BYTES = 2 ** 20;

/** Reads a log in chunks. Each pass goes on where the last one ended, so it can follow the log. */
export class LogReader {
  /** Some of the log was dropped before it was read. */
  skipped = false;
  readonly #layout: LogLayout;
  readonly #start: LogPosition;
  /** By segment. A slower writer may still add to a file after the next one has begun. */
  readonly #offsets: Map<number, number>;

  constructor(layout: LogLayout, start: LogPosition = { segment: layout.firstSegment, offset: 0 }) {
    this.#layout = layout;
    this.#start = start;
    this.#offsets = new Map([[start.segment, start.offset]]);
  }

  /** With `wholeLines`, a line that is still being written is left for the next pass. */
  *chunks({ wholeLines = false } = {}): Generator<Buffer> {
    const segments = listSegments(this.#layout).filter((one) => one >= this.#start.segment);
    const [oldest] = segments;
    if (oldest !== undefined && !this.#offsets.has(oldest)) this.skipped = true;
    for (const segment of segments) {
      for (;;) {
        const offset = this.#offsets.get(segment) ?? 0;
        const read = this.#read(segment, offset);
        const chunk = wholeLines ? upToLastLineBreak(read) : read;
        this.#offsets.set(segment, offset + chunk.length);
        if (chunk.length === 0) break;
        yield chunk;
      }
    }
  }

  #read(segment: number, offset: number): Buffer {
    let descriptor: number;
    try {
      descriptor = openSync(segmentPath(this.#layout, segment), "r");
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      debug.dropped("read a segment that was just dropped")(error);
      this.skipped = true;
      return Buffer.alloc(0);
    }
    try {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      return buffer.subarray(0, readSync(descriptor, buffer, 0, CHUNK_BYTES, offset));
    } finally {
      closeSync(descriptor);
    }
  }
}

const LINE_START = '{"version":';

/**
 * Parses one line of a log of versioned JSON objects. After a crash in mid-line the next line is
 * glued to the stump, so a bad line is tried again from its last start.
 */
export function parseLogLine(text: string): unknown[] {
  if (text === "") return [];
  try {
    return [JSON.parse(text)];
  } catch {
    debug("passed over a damaged line");
    const start = text.lastIndexOf(LINE_START);
    if (start <= 0) return [];
    return [...parseLogLine(text.slice(0, start)), ...parseLogLine(text.slice(start))];
  }
}

/** The numbers of a log's files, oldest first. */
export function listSegments({ folder, fileName }: LogLayout): number[] {
  const segments: number[] = [];
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const segment = Number(/\d+/.exec(name)?.[0] ?? -1);
    if (name === fileName(segment)) segments.push(segment);
  }
  return segments.sort((a, b) => a - b);
}

function segmentPath({ folder, fileName }: LogLayout, segment: number): string {
  return join(folder, fileName(segment));
}

/** A line that is longer than a chunk is given in pieces, or it would stop the reader for good. */
function upToLastLineBreak(chunk: Buffer): Buffer {
  const end = chunk.lastIndexOf("\n") + 1;
  if (end === 0 && chunk.length === CHUNK_BYTES) return chunk;
  return chunk.subarray(0, end);
}
