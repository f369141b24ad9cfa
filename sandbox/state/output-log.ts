import { closeSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../common/errors.ts";
import { namesIn } from "../../workspace/state/folders.ts";

export type LogName = "stdout" | "stderr";

/** A log is numbered files of this size, such as `stdout.7`, of which the last two are kept. */
const SEGMENT_BYTES = 4 * 2 ** 20;

/** Keeps the end of an output stream on disk. It never throws: a full disk costs the log, not the run. */
export class LogWriter {
  readonly #path: string;
  readonly #segmentBytes: number;
  #segment = -1;
  #room = 0;
  #descriptor: number | undefined;

  constructor(folder: string, name: LogName, segmentBytes = SEGMENT_BYTES) {
    this.#path = join(folder, name);
    this.#segmentBytes = segmentBytes;
  }

  write(bytes: Buffer): void {
    try {
      for (let at = 0; at < bytes.length; ) {
        const descriptor =
          this.#room > 0 && this.#descriptor !== undefined ? this.#descriptor : this.#next();
        const written = writeSync(descriptor, bytes, at, Math.min(this.#room, bytes.length - at));
        this.#room -= written;
        at += written;
      }
    } catch {
      // The next write tries again.
    }
  }

  #next(): number {
    const descriptor = openSync(`${this.#path}.${this.#segment + 1}`, "w", 0o600);
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = descriptor;
    this.#room = this.#segmentBytes;
    rmSync(`${this.#path}.${++this.#segment - 2}`, { force: true });
    return descriptor;
  }
}

/** Reads a log. Each call of `read` goes on where the last one ended. */
export class LogReader {
  /** Some output was dropped before it was read. */
  skipped = false;
  readonly #folder: string;
  readonly #name: LogName;
  #segment = 0;
  #offset = 0;

  constructor(folder: string, name: LogName) {
    this.#folder = folder;
    this.#name = name;
  }

  read(): Buffer {
    const segments = namesIn(this.#folder)
      .flatMap((file) =>
        file.startsWith(`${this.#name}.`) ? [Number(file.slice(this.#name.length + 1))] : [],
      )
      .filter((segment) => segment >= this.#segment)
      .sort((a, b) => a - b);
    this.skipped ||= (segments[0] ?? 0) > this.#segment;
    return Buffer.concat(segments.flatMap((segment) => this.#rest(segment)));
  }

  #rest(segment: number): Buffer[] {
    let descriptor: number;
    try {
      descriptor = openSync(join(this.#folder, `${this.#name}.${segment}`), "r");
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      this.skipped = true;
      return [];
    }
    if (segment !== this.#segment) this.#offset = 0;
    const buffer = Buffer.allocUnsafe(SEGMENT_BYTES);
    const size = readSync(descriptor, buffer, 0, buffer.length, this.#offset);
    closeSync(descriptor);
    this.#segment = segment;
    this.#offset += size;
    return [buffer.subarray(0, size)];
  }
}
