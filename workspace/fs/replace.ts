import {
  chmodSync,
  constants,
  linkSync,
  lutimesSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { codeOf } from "../../common/errors.ts";
import { isFolderPath, nameOf, parentOf } from "./names.ts";
import { isBeingWritten } from "./open-files.ts";
import { CACHE_FOLDERS } from "./packages.ts";
import { handOver, inspect, native, readNames } from "./paths.ts";
import { ChangedMeanwhile, type Tree } from "./tree.ts";
import { blobId, type Item, SMALL_BYTES } from "./version.ts";

/** What must still be at a path for a write to go ahead. */
export interface Expected {
  stamp: string;
  id: string;
}

/**
 * Puts `next` in the place of `expected`, and returns the new stamp. Either may be absent. If the
 * path holds anything else, even something written at that very moment, it is left as it is.
 */
export async function replace(
  tree: Tree,
  path: string,
  expected: Expected | undefined,
  next: Item | undefined,
): Promise<string> {
  if (isFolderPath(path)) return replaceFolder(tree, path, next);
  if (isBeingWritten(tree.locate(path))) throw new Error("a program has it open for writing");
  if (next) tree.ensureFolder(parentOf(path));
  else if (!tree.hasFolder(parentOf(path))) throw new ChangedMeanwhile();

  const draft = tree.temporaryFor(path, "new");
  try {
    if (next) await writeDraft(draft, next, expected && inspect(tree.locate(path)));
    swap(tree, path, expected, next && draft);
  } finally {
    rmSync(native(draft), { force: true });
  }
  return next ? tree.stampAfterWrite(path, next.version.size, next.version.mtime) : "";
}

function replaceFolder(tree: Tree, folder: string, next: Item | undefined): string {
  const place = tree.locate(folder);
  const exists = tree.hasFolder(folder);
  if (next && !exists) {
    tree.ensureFolder(folder);
    // A folder that was private stays so, when it is moved or brought back.
    if ((next.version.mode & 0o044) === 0) chmodSync(native(place), 0o700);
  }
  if (!next && exists) {
    const names = readNames(place);
    if (names.every((name) => CACHE_FOLDERS.includes(name))) {
      for (const name of names) rmSync(native(`${place}/${name}`), { recursive: true });
    }
    rmdirSync(native(place));
  }
  return tree.stat(folder)?.stamp ?? "";
}

async function writeDraft(draft: string, { version, content }: Item, old?: Stats): Promise<void> {
  const place = native(draft);
  // A large file from the host has arrived in the draft already.
  if (Buffer.isBuffer(content) || content.file !== draft) {
    rmSync(place, { force: true });
    if (!Buffer.isBuffer(content)) {
      await copyFile(native(content.file), place, constants.COPYFILE_FICLONE);
    } else if (version.kind === "link") symlinkSync(content, place);
    else writeFileSync(place, content, { flag: "wx", mode: 0o600 });
  }
  handOver(draft, old);
  if (version.kind === "file") chmodSync(place, version.mode & 0o777);
  lutimesSync(place, Date.now() / 1000, version.mtime / 1000);
}

/**
 * A plain rename would overwrite a save that came just after our last look. So the old file is
 * moved aside and checked there, and the new one takes the name only if that is still free.
 */
function swap(tree: Tree, path: string, expected: Expected | undefined, draft?: string): void {
  const place = tree.locate(path);
  if (!expected) {
    if (draft && !moveIfFree(draft, place)) throw whyTaken(tree, path);
    return;
  }
  const holder = tree.temporaryFor(path, "old");
  const aside = `${holder}/${nameOf(path)}`;
  const before = inspect(place);
  tree.assertUnchanged(path, expected.stamp);
  mkdirSync(native(holder), { recursive: true, mode: 0o700 });
  try {
    renameSync(native(place), native(aside));
    if (!isUntouched(aside, before, expected.id)) throw new ChangedMeanwhile();
    const isPlaced = draft === undefined || moveIfFree(draft, place);
    unlinkSync(native(aside));
    if (!isPlaced) throw new ChangedMeanwhile();
  } finally {
    if (inspect(aside)) moveBack(aside, place);
    rmdirSync(native(holder));
  }
}

function isUntouched(aside: string, before: Stats | undefined, id: string): boolean {
  const now = inspect(aside);
  if (!now || now.ino !== before?.ino || now.mtimeMs !== before.mtimeMs) return false;
  if (now.size > SMALL_BYTES) return now.size === before.size;
  const place = native(aside);
  return blobId(now.isSymbolicLink() ? readlinkSync(place, "buffer") : readFileSync(place)) === id;
}

/** If the name was taken again meanwhile, both writes are kept. */
function moveBack(aside: string, place: string): void {
  if (!moveIfFree(aside, place)) renameSync(native(aside), native(`${place}.${Date.now()}.saved`));
}

function moveIfFree(from: string, to: string): boolean {
  try {
    // On a Mac, a hard link to a symlink would be one to its target.
    if (inspect(from)?.isSymbolicLink()) {
      symlinkSync(readlinkSync(native(from), "buffer"), native(to));
      const { atimeMs = 0, mtimeMs = 0 } = inspect(from) ?? {};
      lutimesSync(native(to), atimeMs / 1000, mtimeMs / 1000);
      handOver(to, inspect(from));
    } else linkSync(native(from), native(to));
    unlinkSync(native(from));
  } catch (error) {
    if (codeOf(error) === "EEXIST" || inspect(to)) return false;
    // Some file systems have no hard links.
    renameSync(native(from), native(to));
  }
  return true;
}

function whyTaken(tree: Tree, path: string): Error {
  if (!readNames(tree.locate(parentOf(path))).includes(nameOf(path)) && tree.stat(path)) {
    return new Error("this file system takes its name for that of another file");
  }
  const stats = inspect(tree.locate(path));
  const isOtherKind = stats && !stats.isFile() && !stats.isSymbolicLink();
  return isOtherKind ? new Error("a folder, pipe or socket has its name") : new ChangedMeanwhile();
}
