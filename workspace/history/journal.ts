import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { keyOf } from "../fs/version.ts";
import { VersionStore } from "./versions.ts";

const debug = debugLog("workspace");

const version = z.object({
  kind: z.enum(["file", "link", "folder"]),
  id: z.string().regex(/^([0-9a-f]{40})?$/),
  size: z.number(),
  mode: z.number(),
  mtime: z.number(),
});
const gitState = z.record(z.string(), z.string());
/** `root` is the top of a checkout on the host, and `path` is relative to it. */
const place = { root: z.string(), path: z.string() };
/** The tool call that was running. Absent: none was. */
const call = z.string().optional();

const fileChange = z.object({
  type: z.literal("file"),
  ...place,
  before: version.optional(),
  after: version.optional(),
  call,
});
const gitChanges = z.object({
  type: z.literal("git"),
  /** The folder that holds its `.git`. */
  repo: z.string(),
  changes: z.array(
    z.object({ key: z.string(), from: z.string().optional(), to: z.string().optional() }),
  ),
  call,
});
/** A whole `.git` was made or taken away. */
const repoChange = z.object({
  type: z.literal("repo"),
  repo: z.string(),
  exists: z.boolean(),
  call,
});
const heldFile = z.object({
  type: z.literal("held"),
  ...place,
  /** The version that the agent started from, and the one that it made. */
  before: version.optional(),
  after: version.optional(),
  /**
   * `waiting`: the way out was closed. `review`: it could run on the host. `conflict`: the user's
   * version stayed. `failed`: it could not be written. `refused`: it never comes out.
   */
  kind: z.enum(["waiting", "review", "conflict", "failed", "refused"]),
  reason: z.string(),
  call,
});
const heldGit = z.object({
  type: z.literal("held-git"),
  repo: z.string(),
  base: gitState,
  inside: gitState,
  format: z.enum(["sha1", "sha256"]),
  /** The file in the store that has the agent's new objects. */
  pack: z.string().optional(),
});
const lineSchema = z.discriminatedUnion("type", [
  fileChange,
  gitChanges,
  repoChange,
  heldFile,
  heldGit,
  /** A held change has come out after all, or the agent has taken it back. */
  z.object({ type: z.literal("released"), ...place }),
  /** The change that was announced last did not happen. */
  z.object({ type: z.literal("cancelled") }),
]);

export type JournalLine = z.output<typeof lineSchema>;
export type FileChangeLine = z.output<typeof fileChange>;
export type ChangeLine = FileChangeLine | z.output<typeof gitChanges> | z.output<typeof repoChange>;
export type HeldFile = z.output<typeof heldFile>;
export type HeldGit = z.output<typeof heldGit>;

/** What a journal's lines add up to. */
export interface Work {
  /** What was done to the host's files and repositories, in order. */
  changes: ChangeLine[];
  /** What the agent did that did not come out. */
  held: HeldFile[];
  heldGit: HeldGit[];
}

/** The changes of one run, undo or apply, and every version that they name. */
export class Journal {
  readonly folder: string;
  readonly versions: VersionStore;
  readonly #file: string;
  #isMade = false;

  constructor(folder: string) {
    this.folder = folder;
    this.versions = new VersionStore(join(folder, "versions"));
    this.#file = join(folder, "journal.jsonl");
  }

  /** A line starts with its line break, so that one that a crash cut short spoils no other. */
  append(line: JournalLine): void {
    if (!this.#isMade) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.#isMade = true;
    appendFileSync(this.#file, `\n${JSON.stringify(line)}`, { mode: 0o600 });
  }

  /** Announces a change before it is made, so that no kill can leave one that is not on record. */
  async record<Value>(line: ChangeLine, change: () => Promise<Value>): Promise<Value> {
    this.append(line);
    try {
      return await change();
    } catch (error) {
      // Git may have made some of its changes.
      if (line.type !== "git") this.append({ type: "cancelled" });
      throw error;
    }
  }

  read(): Work {
    const changes: ChangeLine[] = [];
    const held = new Map<string, HeldFile>();
    const heldGit = new Map<string, HeldGit>();
    for (const text of (readTextIfPresent(this.#file) ?? "").split("\n")) {
      const line = text === "" ? undefined : parseLine(text);
      if (!line) continue;
      if (line.type === "cancelled") changes.pop();
      else if (line.type === "held-git") heldGit.set(line.repo, line);
      else if (line.type === "released") held.delete(placeOf(line));
      else if (line.type !== "held") changes.push(line);
      // The agent goes on from the user's version, so nothing later replaces what lost a conflict.
      else if (line.kind === "conflict") held.set(`${placeOf(line)}\0${keyOf(line.after)}`, line);
      else held.set(placeOf(line), line);
    }
    return { changes, held: [...held.values()], heldGit: [...heldGit.values()] };
  }
}

/** The absolute path of a line's file. A folder's ends in a slash. */
export function placeOf({ root, path }: { root: string; path: string }): string {
  return `${root}/${path}`;
}

function parseLine(text: string): JournalLine | undefined {
  try {
    return lineSchema.parse(JSON.parse(text));
  } catch (error) {
    return debug.dropped("read a line of a journal")(error);
  }
}
