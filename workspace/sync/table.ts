import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { readTextIfPresent, writeAtomically } from "../../common/files.ts";
import { nameOf, parentOf } from "../fs/names.ts";
import { listingDigest } from "../fs/version.ts";

/** How one side had a path: its stamp, and the key of its version. */
export type Seen = [stamp: string, key: string];

/** What both sides had at a path when they last agreed. A side that is missing had nothing. */
export interface Entry {
  host?: Seen;
  inside?: Seen;
  note?: Note;
  /** The agent's change is held. This is the stamp that it had, or `-` for a removal. */
  held?: string;
}

/**
 * `hidden` stays out whole, `redacted` goes in without its secrets, and `unmasked` goes in with
 * them. `obeyed` is a symlink whose target runs on the host. Of `apart`, each side has its own.
 */
export type Note = "hidden" | "redacted" | "unmasked" | "obeyed" | "apart";

/**
 * Matches nothing that the host can have, so the host's version goes in when it is next compared.
 */
export const OUTDATED: Seen = ["", "?"];

export type Side = "host" | "inside";
export type Entries = Map<string, Entry>;

interface Row {
  host: string;
  inside: string;
  /**
   * The entries as JSON. Most folders are never opened in a run, and text takes far less memory.
   */
  entries: string;
}

const HEADER = "sandbox-table 1\n";

/**
 * The base of every comparison, by folder. Its file has one line for a folder: the path, each
 * side's digest, and the entries. Lines are appended as folders change, and the last one counts.
 */
export class Table {
  readonly #file: string;
  readonly #rows = new Map<string, Row>();
  readonly #open = new Map<string, Entries>();
  /** Characters in the file, counting lines that later ones have replaced. */
  #stored = 0;
  /** The file cannot be appended to: it is missing, or its last line is cut short. */
  #needsRewrite = true;

  constructor(file: string) {
    this.#file = file;
    const text = readTextIfPresent(file) ?? "";
    if (!text.startsWith(HEADER)) return;
    for (const line of text.split("\n").slice(1, -1)) {
      const [folder = "", host = "", inside = "", entries] = line.split("\t");
      if (entries) this.#rows.set(JSON.parse(folder), { host, inside, entries });
      else this.#rows.delete(JSON.parse(folder));
    }
    this.#stored = text.length;
    this.#needsRewrite = !text.endsWith("\n");
  }

  get isEmpty(): boolean {
    return this.#rows.size === 0;
  }

  has(folder: string): boolean {
    return this.#rows.has(folder) || this.#open.has(folder);
  }

  folders(): string[] {
    return [...new Set([...this.#rows.keys(), ...this.#open.keys()])];
  }

  /** For each folder, the digest that its listing has on this side as long as nothing changes. */
  digests(side: Side): [string, string][] {
    return Array.from(this.#rows, ([folder, row]) => [folder, row[side]]);
  }

  /** A folder's entries, to read or to change until the next `save`. */
  entriesOf(folder: string): Entries {
    let entries = this.#open.get(folder);
    if (!entries) {
      entries = new Map(JSON.parse(this.#rows.get(folder)?.entries ?? "[]"));
      this.#open.set(folder, entries);
    }
    return entries;
  }

  get(path: string): Entry | undefined {
    return this.has(parentOf(path)) ? this.entriesOf(parentOf(path)).get(nameOf(path)) : undefined;
  }

  set(path: string, entry: Entry): void {
    const entries = this.entriesOf(parentOf(path));
    if (entry.host || entry.inside || entry.held) entries.set(nameOf(path), entry);
    else entries.delete(nameOf(path));
  }

  /** The paths whose entries have a note of this kind, or are held. It opens only their folders. */
  find(mark: Note | "held"): string[] {
    const sign = mark === "held" ? '"held":' : `"note":"${mark}"`;
    const isMarked = ({ note, held }: Entry): boolean =>
      mark === "held" ? held !== undefined : note === mark;
    return this.folders()
      .filter((folder) => this.#open.has(folder) || this.#rows.get(folder)?.entries.includes(sign))
      .flatMap((folder) =>
        [...this.entriesOf(folder)]
          .filter(([, one]) => isMarked(one))
          .map(([name]) => folder + name),
      );
  }

  /** The content ids of all that the checkout has. */
  insideIds(): Set<string> {
    const ids = new Set<string>();
    for (const { entries } of this.#rows.values()) {
      for (const [, { inside }] of JSON.parse(entries) as [string, Entry][]) {
        if (inside) ids.add(inside[1].slice(1));
      }
    }
    return ids;
  }

  /** Forgets a folder and all below it. */
  forget(folder: string): void {
    if (!this.has(folder)) return;
    const lines = this.folders().filter((other) => other.startsWith(folder));
    for (const other of lines) {
      this.#rows.delete(other);
      this.#open.delete(other);
    }
    this.#write(lines.map((other) => `${JSON.stringify(other)}\n`).join(""));
  }

  /** Writes the folders that have changed. */
  save(): void {
    const lines: string[] = [];
    for (const [folder, entries] of [...this.#open].sort(([a], [b]) => a.length - b.length)) {
      const json = JSON.stringify([...entries]);
      if (json === this.#rows.get(folder)?.entries) continue;
      const row = {
        host: digestOf(entries, "host"),
        inside: digestOf(entries, "inside"),
        entries: json,
      };
      this.#rows.set(folder, row);
      lines.push(lineOf(folder, row));
    }
    this.#open.clear();
    // Subfolders first: if the write is cut short, no folder counts as done without them.
    if (lines.length > 0) this.#write(lines.reverse().join(""));
  }

  #write(lines: string): void {
    let live = 0;
    for (const row of this.#rows.values()) live += row.entries.length + 100;
    const mustRewrite = this.#needsRewrite || this.#stored > 2 * live + (1 << 20);
    // Stays set if the write fails, so that the next one makes up for it.
    this.#needsRewrite = true;
    if (mustRewrite) {
      const text = HEADER + Array.from(this.#rows, ([folder, row]) => lineOf(folder, row)).join("");
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      writeAtomically(this.#file, text);
      this.#stored = text.length;
    } else {
      appendFileSync(this.#file, lines);
      this.#stored += lines.length;
    }
    this.#needsRewrite = false;
  }
}

function digestOf(entries: Entries, side: Side): string {
  const stamps: [string, string][] = [];
  for (const [name, entry] of entries) {
    const stamp = entry[side]?.[0];
    if (stamp !== undefined) stamps.push([name, stamp]);
  }
  return listingDigest(stamps);
}

function lineOf(folder: string, { host, inside, entries }: Row): string {
  return `${JSON.stringify(folder)}\t${host}\t${inside}\t${entries}\n`;
}
