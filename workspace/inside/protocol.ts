// The host asks and the program inside answers, in order, over that program's stdin and stdout.
import type { Readable, Writable } from "node:stream";
import type { Expected } from "../fs/replace.ts";
import { NO_BYTES, type Stat, type Version } from "../fs/version.ts";
import type { ObjectFormat } from "../git/read-state.ts";
import type { GitChange, GitState } from "../git/state.ts";

/** What one message should carry at most. OpenShell ends a command that leaves 4 MiB unread. */
export const BATCH_BYTES = 1 << 20;
const MOST_FRAME_BYTES = 128 << 20;

/** The failure of one item of a batch. */
export interface Failure {
  error: string;
  /** Looking again mends it. */
  hasChanged?: boolean;
}

export interface ReadRequest {
  path: string;
  stat: Pick<Stat, "kind" | "stamp">;
  offset: number;
  length: number;
}

export interface WriteRequest {
  path: string;
  expected?: Expected;
  /** Absent: remove it. */
  version?: Version;
  /** Its content was uploaded before. Otherwise that is the next `size` bytes of the body. */
  isUploaded?: boolean;
}

/** How a repository inside stands, as far as that is known without running git. */
export interface RepoStatus {
  fingerprint: string;
  operation?: string;
  /** It was set up by us, and not made anew by the agent. */
  isKnown: boolean;
  format: ObjectFormat;
}

/**
 * Each operation's arguments and result. A `repo` is the path of the folder that holds its `.git`.
 */
export interface Operations {
  /** Starts watching. Each folder whose digest differs counts as changed. */
  open(args: { digests: [string, string][]; mountPoints: string[] }): {
    isEmpty: boolean;
    hasHistory: boolean;
    arch: string;
  };
  /** Starts watching folders in which nobody else has written yet. */
  watch(args: { folders: string[] }): null;
  /** The folders that have changed since the last call. A repository that is missing is `null`. */
  poll(args: { repos: string[]; isFilling: boolean; isOver: boolean }): {
    folders: string[];
    repos: (RepoStatus | null)[];
    isPolling: boolean;
  };
  /** A folder that is missing is `null`. */
  list(args: { folders: string[] }): ([string, Stat][] | Failure | null)[];
  /** The body has the bytes of those that did not fail, in order. */
  read(args: { items: ReadRequest[] }): (Failure | null)[];
  /** Gives each new stamp. With `isFilling` no agent is running yet. */
  write(args: { items: WriteRequest[]; isFilling: boolean }): (string | Failure)[];
  /** Adds the body to the next version of a large file. */
  upload(args: { path: string; isFirst: boolean }): null;
  /**
   * Adds the body to a file in the history folder. With `as` it is complete, and gets that name.
   */
  putHistory(args: { name: string; as?: string }): null;
  /** The body is a part of a file in the history folder, or empty past its end. */
  getHistory(args: { name: string; offset: number; removeAtEnd: boolean }): null;
  listLfs(args: object): string[];
  /** Makes the repository if it is missing, and links it to the history. */
  prepareGit(args: { repo: string; format: ObjectFormat }): null;
  removeGit(args: { repo: string }): null;
  /** With `isKnown` it fails if the agent has made the repository anew since the last poll. */
  readGit(args: { repo: string; isKnown: boolean }): GitState;
  writeGit(args: {
    repo: string;
    current: GitState;
    changes: GitChange[];
    skipped: string[];
    unskipped: string[];
  }): null;
  /** Those of `ids` that the history has. */
  findObjects(args: { repo: string; ids: string[] }): string[];
  /** Adds an uploaded pack to the history. */
  addPack(args: { repo: string; name: string }): null;
  makePack(args: { repo: string; name: string; wanted: string[]; known: string[] }): null;
  /** Whether the commit that is checked out has this path. */
  isInHead(args: { repo: string; path: string }): boolean;
}

export type Operation = keyof Operations;
export type Arguments<Name extends Operation> = Parameters<Operations[Name]>[0];
export type Result<Name extends Operation> = ReturnType<Operations[Name]>;

export interface Frame {
  header: unknown;
  body: Buffer;
}

/** A frame is the lengths of its two parts, then JSON, then bytes. */
export function writeFrame(stream: Writable, header: unknown, body: Buffer = NO_BYTES): void {
  const json = Buffer.from(JSON.stringify(header));
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(json.length, 0);
  lengths.writeUInt32BE(body.length, 4);
  stream.write(Buffer.concat([lengths, json, body]));
}

export async function* readFrames(stream: Readable): AsyncGenerator<Frame> {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = 8;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    while (size >= needed) {
      const bytes = chunks.length === 1 ? (chunks[0] ?? NO_BYTES) : Buffer.concat(chunks);
      const bodyStart = 8 + bytes.readUInt32BE(0);
      needed = bodyStart + bytes.readUInt32BE(4);
      if (needed > MOST_FRAME_BYTES) throw new Error("a message is too large");
      chunks = [bytes];
      if (size < needed) break;
      const header: unknown = JSON.parse(bytes.toString("utf8", 8, bodyStart));
      const body = bytes.subarray(bodyStart, needed);
      chunks = [bytes.subarray(needed)];
      size -= needed;
      needed = 8;
      yield { header, body };
    }
  }
}
