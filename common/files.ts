import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type * as z from "zod";
import { debugLog } from "./debug.ts";
import { codeOf, messageOf, usageError } from "./errors.ts";

const debug = debugLog("files");

/** A file's text without its byte-order mark, or `undefined` when there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Reads a file that the user named, if it exists. One that cannot be read is bad usage. */
export function readUserFile(path: string): string | undefined {
  try {
    return readTextIfPresent(path);
  } catch (error) {
    if (codeOf(error) === "EISDIR") throw usageError(`Cannot read ${path}: it is a folder`);
    throw usageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Replaces a file in one step, so that a crash or a full disk leaves the old content whole. */
export function writeAtomically(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  publish(path, (draft) => writeFileSync(draft, content, { mode: 0o600, flush: true }));
}

/** Lets `write` make a draft, then puts it in place in one step. It does not wait for the disk. */
export function publish(path: string, write: (draft: string) => void): void {
  // Threads share a pid, so the name has a random part. The pid shows whose draft a crash has left.
  const draft = `${path}.${randomBytes(6).toString("hex")}.${process.pid}.tmp`;
  try {
    write(draft);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** A stored value, or `undefined` if its file is missing or damaged. */
export function readState<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    const text = readTextIfPresent(file);
    if (text === undefined) return undefined;
    return schema.parse(JSON.parse(text));
  } catch (error) {
    debug.dropped(`read ${file}`)(error);
    return undefined;
  }
}

/** Stores a value as JSON in one step. It does not wait for the disk. */
export function writeState(file: string, value: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  publish(file, (draft) => writeFileSync(draft, JSON.stringify(value), { mode: 0o600 }));
}
