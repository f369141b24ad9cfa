import type { Readable, Writable } from "node:stream";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { isFolderPath, isPlainName } from "../fs/names.ts";
import { LFS_ID } from "../git/lfs.ts";
import { OBJECT_ID } from "../git/state.ts";
import {
  type Arguments,
  type Frame,
  type Operation,
  type Result,
  readFrames,
  writeFrame,
} from "../inside/protocol.ts";

const debug = debugLog("workspace");

/** The agent can suspend the program. Git may have a large history to work through. */
const PATIENCE_MS = 2 * 60_000;
const GIT_PATIENCE_MS = 20 * 60_000;

/** The program inside, as the host has started it. */
export interface InsideProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/** The program inside has ended or broken the protocol. Starting it again mends that. */
export class Disconnected extends Error {}

const message = z.string().transform((text) => oneLine(text, 300));
const failure = z.object({ error: message, hasChanged: z.boolean().optional() });
const stat = z.object({
  kind: z.enum(["file", "link", "folder", "git", "packages", "too-long"]),
  size: z.int().nonnegative(),
  mode: z.int().min(0).max(0o777),
  mtime: z.number(),
  stamp: z.string().max(200),
  isSettled: z.boolean(),
});
const listed = z
  .tuple([z.string().refine(isPlainName), stat])
  .refine(([name, { kind }]) => isFolderPath(name) === (kind === "folder" || kind === "packages"))
  .refine(([name, { kind }]) => (name === ".git") === (kind === "git"))
  .refine(([, { kind, size }]) => kind !== "link" || size <= 4096);
const repoStatus = z.object({
  fingerprint: z.string(),
  operation: z.string().optional(),
  isKnown: z.boolean(),
  format: z.enum(["sha1", "sha256"]),
});

/**
 * The agent can take the program's place, so nothing that it says is used before it passes here.
 */
const RESULTS: { [Name in Operation]: z.ZodType<Result<Name>> } = {
  open: z.object({ isEmpty: z.boolean(), hasHistory: z.boolean(), arch: z.string() }),
  poll: z.object({
    folders: z.array(z.string()),
    repos: z.array(repoStatus.nullable()),
    isPolling: z.boolean(),
  }),
  list: z.array(z.union([z.array(listed), failure, z.null()])),
  read: z.array(failure.nullable()),
  write: z.array(z.union([z.string().max(200), failure])),
  watch: z.null(),
  upload: z.null(),
  putHistory: z.null(),
  getHistory: z.null(),
  listLfs: z.array(z.string().regex(LFS_ID)),
  prepareGit: z.null(),
  removeGit: z.null(),
  readGit: z.record(z.string(), z.string()),
  writeGit: z.null(),
  findObjects: z.array(z.string().regex(OBJECT_ID)),
  addPack: z.null(),
  makePack: z.null(),
  isInHead: z.boolean(),
};
const replySchema = z.object({
  hasChanges: z.boolean().optional(),
  error: message.optional(),
  result: z.unknown().optional(),
});

/** The host's end of the talk with the program inside. */
export class Connection {
  readonly #process: InsideProcess;
  readonly #waiting: { resolve(frame: Frame): void; reject(error: Error): void }[] = [];
  #failure?: Disconnected;
  #complaint = "";

  /** `onChange` is called when something inside has changed, and when the program ends. */
  constructor(process: InsideProcess, onChange: () => void) {
    this.#process = process;
    process.stdin.on("error", debug.dropped("write to the checkout"));
    process.stderr.on("data", (chunk) => {
      this.#complaint = (this.#complaint + chunk).slice(-400);
    });
    this.#listen(onChange)
      .then(
        () => this.close(this.#complaint || "it has ended"),
        (error) => this.close(messageOf(error)),
      )
      .finally(onChange);
  }

  get isOpen(): boolean {
    return this.#failure === undefined;
  }

  async ask<Name extends Operation>(
    operation: Name,
    args: Arguments<Name>,
    body?: Buffer,
  ): Promise<Result<Name>> {
    return (await this.askForBytes(operation, args, body)).result;
  }

  async askForBytes<Name extends Operation>(
    operation: Name,
    args: Arguments<Name>,
    body?: Buffer,
  ): Promise<{ result: Result<Name>; body: Buffer }> {
    if (this.#failure) throw this.#failure;
    const patience = /Pack$|Git$/.test(operation) ? GIT_PATIENCE_MS : PATIENCE_MS;
    const timer = setTimeout(() => this.close(`it took too long to ${operation}`), patience);
    const frame = await new Promise<Frame>((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      writeFrame(this.#process.stdin, { operation, args }, body);
    }).finally(() => clearTimeout(timer));
    const { error, result } = replySchema.parse(frame.header);
    if (error !== undefined) throw new Error(error);
    const parsed = RESULTS[operation].safeParse(result);
    if (parsed.success) return { result: parsed.data as Result<Name>, body: frame.body };
    throw this.close(`its answer to ${operation} is not valid`);
  }

  /** Ends the program, and fails every open question. */
  close(reason = "the run has ended"): Disconnected {
    if (!this.#failure) {
      this.#failure = new Disconnected(`The checkout does not answer: ${oneLine(reason, 300)}`);
      this.#process.stdin.end();
    }
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
    return this.#failure;
  }

  async #listen(onChange: () => void): Promise<void> {
    for await (const frame of readFrames(this.#process.stdout)) {
      if (replySchema.parse(frame.header).hasChanges) onChange();
      else this.#waiting.shift()?.resolve(frame);
    }
  }
}
