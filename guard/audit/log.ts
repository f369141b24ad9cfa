import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import type { LogLine } from "./entry.ts";

export interface LogLimits {
  segmentBytes: number;
  segments: number;
}

/**
 * The audit log: numbered files of JSON Lines, of which the oldest are dropped. A line is one append and no file is
 * ever renamed, so several runs write at once without a lock.
 */
export class AuditLog {
  readonly #folder: string;
  readonly #limits: LogLimits;
  #descriptor: number | undefined;

  constructor(folder: string, limits: LogLimits = { segmentBytes: 16 * 1024 * 1024, segments: 8 }) {
    this.#folder = folder;
    this.#limits = limits;
  }

  append(line: LogLine): void {
    const stats = this.#descriptor === undefined ? undefined : fstatSync(this.#descriptor);
    if (stats && (stats.size >= this.#limits.segmentBytes || stats.nlink === 0)) this.close();
    this.#descriptor ??= this.#open();
    writeSync(this.#descriptor, `${JSON.stringify(line)}\n`);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): number {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const numbers = listSegments(this.#folder);
    for (let number = numbers.at(-1) ?? 1; ; number++) {
      const descriptor = openSync(segmentPath(this.#folder, number), "a", 0o600);
      if (fstatSync(descriptor).size >= this.#limits.segmentBytes) {
        closeSync(descriptor);
        continue;
      }
      for (const old of numbers) {
        if (old <= number - this.#limits.segments)
          rmSync(segmentPath(this.#folder, old), { force: true });
      }
      return descriptor;
    }
  }
}

/** The numbers of the log's files, oldest first. */
export function listSegments(folder: string): number[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => /^\d{6,}\.jsonl$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b);
}

export function segmentPath(folder: string, number: number): string {
  return join(folder, `${String(number).padStart(6, "0")}.jsonl`);
}
