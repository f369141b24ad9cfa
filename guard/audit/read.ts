import { closeSync, openSync, readSync } from "node:fs";
import { codeOf } from "../../common/errors.ts";
import type { LogLine } from "./entry.ts";
import { listSegments, segmentPath } from "./log.ts";

const CHUNK_BYTES = 1024 * 1024;
const LINE_START = '{"version":';

/** Reads the audit log in batches. Each call of `batches` goes on where the last one ended, so it can follow the log. */
export class AuditReader {
  readonly #folder: string;
  readonly #offsets = new Map<number, number>();
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Without `allowed`, the lines of allowed calls are passed over unparsed: they are nearly all of the log. */
  *batches(allowed: boolean): Generator<LogLine[]> {
    for (const segment of listSegments(this.#folder)) {
      for (let chunk = this.#next(segment); chunk.length > 0; chunk = this.#next(segment)) {
        const lines = allowed ? chunk.toString().split("\n") : notableLines(chunk);
        yield lines.flatMap(parseLine).filter((line) => allowed || line.verdict !== "allow");
      }
    }
  }

  /** The next whole lines of a file. A line that is still being written is left for later. */
  #next(segment: number): Buffer {
    const offset = this.#offsets.get(segment) ?? 0;
    let size = 0;
    try {
      const descriptor = openSync(segmentPath(this.#folder, segment), "r");
      size = readSync(descriptor, this.#buffer, 0, CHUNK_BYTES, offset);
      closeSync(descriptor);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
    const end =
      this.#buffer.subarray(0, size).lastIndexOf("\n") + 1 || (size === CHUNK_BYTES ? size : 0);
    this.#offsets.set(segment, offset + end);
    return this.#buffer.subarray(0, end);
  }
}

function notableLines(chunk: Buffer): string[] {
  const bytes = chunk.toString("latin1");
  const pattern = /"verdict": ?"(?!allow)/g;
  const lines: string[] = [];
  for (let match = pattern.exec(bytes); match; match = pattern.exec(bytes)) {
    pattern.lastIndex = bytes.indexOf("\n", match.index) + 1 || bytes.length;
    lines.push(chunk.toString("utf8", bytes.lastIndexOf("\n", match.index) + 1, pattern.lastIndex));
  }
  return lines;
}

/** After a crash in mid-line the next line is glued to the stump, so a bad line is tried again from its last start. */
function parseLine(text: string): LogLine[] {
  if (text === "") return [];
  try {
    const line = JSON.parse(text);
    return typeof line?.verdict === "string" && typeof line.time === "string" ? [line] : [];
  } catch {
    const start = text.lastIndexOf(LINE_START);
    return start > 0 ? [...parseLine(text.slice(0, start)), ...parseLine(text.slice(start))] : [];
  }
}
