import { type LogLayout, LogReader, parseLogLine } from "../../common/segmented-log.ts";
import type { LogLine } from "./entry.ts";

/** The audit log in a folder: JSON Lines that all runs append to, of which 128 MB are kept. */
export function auditLogLayout(folder: string): LogLayout {
  return {
    folder,
    fileName: (segment) => `${String(segment).padStart(6, "0")}.jsonl`,
    firstSegment: 1,
    segmentBytes: 16 * 2 ** 20,
    segments: 8,
  };
}

/** Reads the audit log in batches. Each call of `batches` goes on where the last one ended. */
export class AuditReader {
  readonly #reader: LogReader;

  constructor(folder: string) {
    this.#reader = new LogReader(auditLogLayout(folder));
  }

  /** Without `withAllowed`, the lines of allowed calls, nearly all of the log, are not parsed. */
  *batches(withAllowed: boolean): Generator<LogLine[]> {
    for (const chunk of this.#reader.chunks({ wholeLines: true })) {
      const texts = withAllowed ? chunk.toString().split("\n") : linesNotAllowed(chunk);
      const lines = texts.flatMap(parseLogLine).filter(isLogLine);
      yield withAllowed ? lines : lines.filter(({ verdict }) => verdict !== "allow");
    }
  }
}

function linesNotAllowed(chunk: Buffer): string[] {
  const bytes = chunk.toString("latin1");
  const pattern = /"verdict": ?"(?!allow)/g;
  const lines: string[] = [];
  for (let match = pattern.exec(bytes); match; match = pattern.exec(bytes)) {
    pattern.lastIndex = bytes.indexOf("\n", match.index) + 1 || bytes.length;
    lines.push(chunk.toString("utf8", bytes.lastIndexOf("\n", match.index) + 1, pattern.lastIndex));
  }
  return lines;
}

/** Checks only two fields: a schema would double the time that a million lines take. */
function isLogLine(value: unknown): value is LogLine {
  const line = value as Partial<LogLine> | null;
  return typeof line?.verdict === "string" && typeof line.time === "string";
}
