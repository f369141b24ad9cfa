import { createReadStream } from "node:fs";
import { relative } from "node:path";
import { foldPath } from "../fs/names.ts";
import { inspect, native, peekBytes, realPath } from "../fs/paths.ts";
import { blobId, type Item, idInKey, SMALL_BYTES, withContent } from "../fs/version.ts";
import { whyRunsUnasked } from "../rules/paths.ts";
import {
  hasSecretName,
  isSettingsFile,
  isSurelySecret,
  isTemplate,
  LEFT_OUT,
  withoutSecrets,
} from "../rules/secrets.ts";
import { unmaskMatcher } from "../rules/unmask.ts";
import type { SyncContext } from "./context.ts";
import type { Note } from "./table.ts";

/** What the agent gets of one of the user's files. No `item`: nothing. */
export interface Shown {
  item?: Item;
  note?: Note;
}

/** Shorter content, such as an empty file, could be any file's. */
const LEAST_SECRET_BYTES = 8;
/** A large file is searched in parts that overlap by this much. */
const OVERLAP_BYTES = 512;

/**
 * Keeps secrets out: judges each version of the user's before it goes in, and knows what it hid.
 */
export class WayIn {
  /** The files that are hidden or lack their secrets inside, by their folded path. */
  readonly #secret = new Map<string, { path: string; note: Note }>();
  readonly #secretIds: Set<string>;
  readonly #obeyedLinks: Set<string>;
  readonly #context: SyncContext;
  readonly #isUnmasked: (place: string) => boolean;

  constructor(context: SyncContext) {
    const { table, record } = context;
    this.#context = context;
    this.#isUnmasked = unmaskMatcher(record.use.unmask, record.use.project);
    this.#secretIds = new Set(record.secretIds);
    this.#obeyedLinks = new Set(table.find("obeyed"));
    for (const note of ["hidden", "redacted"] as const) {
      for (const path of table.find(note)) this.remember(path, note);
    }
  }

  /** The paths that are hidden or lack their secrets, or those of one kind. */
  secretPaths(kind?: Note): string[] {
    const all = [...this.#secret.values()].filter(({ note }) => !kind || note === kind);
    return all.map(({ path }) => path).sort();
  }

  /** Whether a path, in any spelling, is hidden or lacks its secrets. */
  noteOn(path: string): Note | undefined {
    return this.#secret.get(foldPath(path))?.note;
  }

  /** Whether this is a copy of a file that went in without its secrets, or a part of one. */
  lacksSecrets(path: string, { version, content }: Item): boolean {
    if (!Buffer.isBuffer(content) || !content.includes(LEFT_OUT)) return false;
    const { table } = this.#context;
    const redactedIds = this.secretPaths("redacted").map((one) =>
      idInKey(table.get(one)?.inside?.[1]),
    );
    return redactedIds.includes(version.id) || (redactedIds.length > 0 && isSettingsFile(path));
  }

  /** Where symlinks such as `.envrc` or `.husky` lead. */
  obeyedTargets(): string[] {
    return Array.from(this.#obeyedLinks, (path) => realPath(this.#context.tree.locate(path)));
  }

  remember(path: string, note: Note | undefined): void {
    if (note === "obeyed") this.#obeyedLinks.add(path);
    if (note === "hidden" || note === "redacted") this.#secret.set(foldPath(path), { path, note });
    else if (this.#secret.get(foldPath(path))?.path === path) this.#secret.delete(foldPath(path));
  }

  /** Learns the content of files with secret names, before a copy of one can be judged. */
  learnSecrets(paths: readonly string[]): void {
    const { tree, record } = this.#context;
    for (const path of paths) this.#learnLink(path);
    for (const path of paths.filter(hasSecretName)) {
      const place = tree.locate(path);
      const bytes = this.#isUnmasked(place) ? undefined : peekBytes(place, SMALL_BYTES);
      if (bytes && bytes.length >= LEAST_SECRET_BYTES) this.#secretIds.add(blobId(bytes));
    }
    record.secretIds = [...this.#secretIds];
  }

  /**
   * `isCommitted` tells whether git's history has this very content, which nothing can then hide.
   */
  async judge(path: string, item: Item, isCommitted: () => Promise<boolean>): Promise<Shown> {
    const { kind } = item.version;
    if (kind === "folder") return { item };
    if (kind === "link") return { item, note: whyRunsUnasked(path) ? "obeyed" : undefined };
    const name = this.#context.record.secretLinks?.[`./${path}`] ?? path;
    const shown = await this.#withoutSecrets(name, item);
    if (shown === item) return { item };
    if (this.#isUnmasked(this.#context.tree.locate(path))) return { item, note: "unmasked" };
    const isKnownKind = isSurelySecret(name) || isSettingsFile(name);
    if (!isKnownKind && (await isCommitted())) return { item };
    return shown ? { item: shown, note: "redacted" } : { note: "hidden" };
  }

  /** Whether a version that git holds, in the index or a stash, must stay out. */
  isSecretBlob(path: string, bytes: Buffer): boolean {
    if (this.#isUnmasked(this.#context.tree.locate(path))) return false;
    const isCopy = this.#secretIds.has(blobId(bytes)) && !isTemplate(path);
    return isCopy || hasSecretName(path) || withoutSecrets(path, bytes) !== bytes;
  }

  /** The target of a symlink such as `.env` is from now on judged by that link's name. */
  #learnLink(path: string): void {
    const { tree, record } = this.#context;
    if (!isSurelySecret(path) && !isSettingsFile(path)) return;
    const place = tree.locate(path);
    if (!inspect(place)?.isSymbolicLink() || this.#isUnmasked(place)) return;
    const target = relative(tree.root, realPath(place));
    if (!isTemplate(target)) record.secretLinks = { ...record.secretLinks, [`./${target}`]: path };
  }

  async #withoutSecrets(path: string, item: Item): Promise<Item | undefined> {
    const { version, content } = item;
    if (hasSecretName(path)) return undefined;
    if (this.#secretIds.has(version.id) && !isTemplate(path)) return undefined;
    if (!Buffer.isBuffer(content))
      return (await holdsSecret(path, content.file)) ? undefined : item;
    const shown = withoutSecrets(path, content);
    if (shown === content) return item;
    // Leaving bytes out of a program or an archive would only break it.
    return shown && !content.includes(0) ? withContent(version, shown) : undefined;
  }
}

async function holdsSecret(path: string, file: string): Promise<boolean> {
  let tail = Buffer.alloc(0);
  for await (const chunk of createReadStream(native(file), { highWaterMark: SMALL_BYTES })) {
    // Large files that are not text are data, and searching them would double the time to copy
    // them.
    if (tail.length === 0 && chunk.includes(0)) return false;
    const part = Buffer.concat([tail, chunk]);
    if (withoutSecrets(path, part) !== part) return true;
    tail = part.subarray(-OVERLAP_BYTES);
  }
  return false;
}
