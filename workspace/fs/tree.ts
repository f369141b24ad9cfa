import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
} from "node:fs";
import type { Readable } from "node:stream";
import { codeOf } from "../../common/errors.ts";
import { isRunning } from "../../common/owner.ts";
import { isFolderPath, nameOf, parentOf, withoutSlash } from "./names.ts";
import { isPackageFolder } from "./packages.ts";
import { handOver, inspect, native, readNames, realPath } from "./paths.ts";
import {
  blobId,
  blobIdOfFile,
  type Item,
  lastingStamp,
  listingDigest,
  NO_BYTES,
  SMALL_BYTES,
  type Stat,
  statOf,
} from "./version.ts";

/** A folder's entries by name. A subfolder's name ends in a slash. */
export type Listing = Map<string, Stat>;

/** A version as it was read from a tree. */
export interface Found extends Item {
  stat: Stat;
}

/** The path is no longer as it was last seen. Looking again mends it. */
export class ChangedMeanwhile extends Error {
  constructor() {
    super("it changed meanwhile");
  }
}

const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const TEMPORARY = /^\.sandbox-(\d+)\.(new|old)$/;

/** The files below one folder. Both sides read theirs through this class, which follows no link. */
export class Tree {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  locate(path: string): string {
    return path === "" ? this.root : `${this.root}/${withoutSlash(path)}`;
  }

  /**
   * While this process replaces a file: its next version, or the folder that holds its last one.
   */
  temporaryFor(path: string, role: "new" | "old"): string {
    return this.locate(`${parentOf(path)}.sandbox-${process.pid}.${role}`);
  }

  hasFolder(folder: string): boolean {
    return inspect(this.locate(folder))?.isDirectory() === true && this.#isOwnPath(folder);
  }

  /**
   * Whether a folder is reached by its own names: through no symlink, and in no other letter case.
   */
  #isOwnPath(folder: string): boolean {
    const place = this.locate(folder);
    if (realPath(place) !== place) return false;
    // A Mac's real path has the true letter case. That of a case-folding disk on Linux has not.
    for (let path = folder; path !== "" && process.platform !== "darwin"; path = parentOf(path)) {
      const [parent, name] = [this.locate(parentOf(path)), withoutSlash(nameOf(path))];
      const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
      const mayFold = other !== name && inspect(`${parent}/${other}`) !== undefined;
      if (mayFold && !readNames(parent).includes(name)) return false;
    }
    return true;
  }

  /** `undefined` if there is no such folder. Throws if there is one that cannot be read whole. */
  list(folder: string): Listing | undefined {
    const place = this.locate(folder);
    const listing: Listing = new Map();
    const now = Date.now();
    try {
      if (!lstatSync(native(place)).isDirectory() || !this.#isOwnPath(folder)) return undefined;
      for (const name of tidiedNames(place)) {
        const stat = describeEntry(place, name, now);
        if (!stat) continue;
        const isFolder = stat.kind === "folder" || stat.kind === "packages";
        listing.set(isFolder ? `${name}/` : name, stat);
      }
      return listing;
    } catch (error) {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
      throw error;
    }
  }

  /** The digest of a folder's listing. Empty if it cannot be listed. */
  digest(folder: string): string {
    try {
      const listing = this.list(folder);
      if (!listing) return "";
      return listingDigest(Array.from(listing, ([name, { stamp }]) => [name, stamp]));
    } catch (error) {
      // The folder then counts as changed, and listing it again reports why.
      return `unreadable: ${codeOf(error)}`;
    }
  }

  /** What is at one path, if it is of the kind that the path's spelling asks for. */
  stat(path: string): Stat | undefined {
    const stats = this.hasFolder(parentOf(path)) ? inspect(this.locate(path)) : undefined;
    const stat = stats && statOf(stats, Date.now());
    return (stat?.kind === "folder") === isFolderPath(path) ? stat : undefined;
  }

  /** Reads what `stat` describes. Throws `ChangedMeanwhile` if that is no longer there. */
  async read(path: string, stat: Stat): Promise<Found> {
    const { size, mode, mtime } = stat;
    if (isFolderPath(path)) {
      return { stat, content: NO_BYTES, version: { kind: "folder", id: "", size, mode, mtime } };
    }
    const kind = stat.kind === "link" ? "link" : "file";
    if (size <= SMALL_BYTES) {
      const content = this.readBytes(path, stat, 0, size);
      return { stat, content, version: { kind, id: blobId(content), size, mode, mtime } };
    }
    const file = this.locate(path);
    const id = await blobIdOfFile(file, size);
    this.assertUnchanged(path, stat.stamp);
    return { stat, content: { file }, version: { kind, id, size, mode, mtime } };
  }

  async find(path: string): Promise<Found | undefined> {
    const stat = this.stat(path);
    return stat && this.read(path, stat);
  }

  /** A part of a file, or a symlink's target. */
  readBytes(
    path: string,
    { kind, stamp }: Pick<Stat, "kind" | "stamp">,
    offset: number,
    length: number,
  ): Buffer {
    const place = native(this.locate(path));
    try {
      return kind === "link" ? readlinkSync(place, "buffer") : readPart(place, offset, length);
    } finally {
      // This also explains any failure to read that a change has caused.
      this.assertUnchanged(path, stamp);
    }
  }

  assertUnchanged(path: string, stamp: string): void {
    const stats = inspect(this.locate(path));
    if (!stats || statOf(stats, 0)?.stamp !== stamp) throw new ChangedMeanwhile();
  }

  /** Makes a folder and those above it. Throws if a file or a symlink stands in the way. */
  ensureFolder(folder: string): void {
    if (this.hasFolder(folder)) return;
    if (folder === "") throw new Error(`${this.root} is gone`);
    this.ensureFolder(parentOf(folder));
    mkdirSync(native(this.locate(folder)));
    handOver(this.locate(folder));
  }

  /** Throws if the user has made a file read-only. */
  assertWritable(path: string): void {
    accessSync(native(this.locate(path)), constants.W_OK);
  }

  /**
   * The stamp to remember for what was just written. Empty if someone else may have written since.
   */
  stampAfterWrite(path: string, size: number, mtime: number): string {
    const stats = inspect(this.locate(path));
    const stat = stats && statOf(stats, Date.now());
    if (!stat || stat.size !== size || Math.abs(stat.mtime - mtime) > 1) return "";
    return lastingStamp(stat);
  }
}

/** A large file in parts that fit one message. */
export function streamFile(path: string): Readable {
  return createReadStream(native(path), { highWaterMark: 1 << 20 });
}

/**
 * The names in a folder, less our temporary ones. If a process was killed while it replaced a file,
 * that file gets its name back.
 */
export function tidiedNames(folder: string): string[] {
  const names = readNames(folder);
  const temporary = names.filter((name) => name.startsWith(".sandbox-") && TEMPORARY.test(name));
  if (temporary.length === 0) return names;
  for (const name of temporary) {
    if (isRunning({ pid: Number(TEMPORARY.exec(name)?.[1]), since: "" })) continue;
    const path = `${folder}/${name}`;
    for (const old of inspect(path)?.isDirectory() ? readNames(path) : []) {
      if (!inspect(`${folder}/${old}`))
        renameSync(native(`${path}/${old}`), native(`${folder}/${old}`));
    }
    rmSync(native(path), { force: true, recursive: true });
  }
  return readNames(folder).filter((name) => !TEMPORARY.test(name));
}

function describeEntry(folder: string, name: string, now: number): Stat | undefined {
  const path = `${folder}/${name}`;
  let stats: Stats | undefined;
  try {
    stats = lstatSync(native(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) !== "ENAMETOOLONG") throw error;
    return { kind: "too-long", size: 0, mode: 0, mtime: 0, stamp: "too-long", isSettled: true };
  }
  const stat = stats && statOf(stats, now);
  if (!stat) return undefined;
  if (name === ".git") return { ...stat, kind: "git", stamp: "git", isSettled: true };
  if (stat.kind !== "folder" || !isPackageFolder(folder, name)) return stat;
  return { ...stat, kind: "packages", stamp: "packages" };
}

function readPart(path: string | Buffer, offset: number, length: number): Buffer {
  if (length === 0) return NO_BYTES;
  const file = openSync(path, READ_FLAGS);
  try {
    const bytes = Buffer.allocUnsafe(length);
    let filled = 0;
    while (filled < length) {
      const count = readSync(file, bytes, filled, length - filled, offset + filled);
      if (count === 0) throw new ChangedMeanwhile();
      filled += count;
    }
    return bytes;
  } finally {
    closeSync(file);
  }
}
