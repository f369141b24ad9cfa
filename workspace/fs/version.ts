import { createHash, type Hash } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { native } from "./paths.ts";

/** One state of a file, a symlink or a folder. */
export interface Version {
  kind: "file" | "link" | "folder";
  /** The id that git gives the content, or a symlink's target. Empty for a folder. */
  id: string;
  size: number;
  mode: number;
  /** When it was last written, in milliseconds since 1970. */
  mtime: number;
}

/** What a listing says about one name, without reading it. */
export interface Stat extends Omit<Version, "kind" | "id"> {
  /**
   * `git` is a `.git` of any kind, `packages` a folder of installed packages or caches, and
   * `too-long` something whose path the system does not take.
   */
  kind: Version["kind"] | "git" | "packages" | "too-long";
  /** Changes whenever the content does, provided that `isSettled`. */
  stamp: string;
  /** False if it was written so recently that another write could leave the stamp as it is. */
  isSettled: boolean;
}

/** Small content is held in memory. Large content stays in a file. */
export type Content = Buffer | { file: string };

/** A version together with its bytes. */
export interface Item {
  version: Version;
  content: Content;
}

/** Content up to this size is held in memory, searched for secrets whole, and merged as text. */
export const SMALL_BYTES = 4 << 20;

export const NO_BYTES: Buffer = Buffer.alloc(0);

export function blobId(bytes: Buffer, algorithm = "sha1"): string {
  return blobHash(bytes.length, algorithm).update(bytes).digest("hex");
}

export async function blobIdOfFile(path: string, size: number): Promise<string> {
  const hash = blobHash(size, "sha1");
  for await (const chunk of createReadStream(native(path), { highWaterMark: 1 << 20 })) {
    hash.update(chunk);
  }
  return hash.digest("hex");
}

/** Two versions count as equal if their keys are: by kind, content and the executable bit. */
export function keyOf(version: Version | undefined): string | undefined {
  if (!version) return undefined;
  if (version.kind === "folder") return "d";
  if (version.kind === "link") return `l${version.id}`;
  return `${isExecutable(version) ? "x" : "f"}${version.id}`;
}

/** The content id in a key. */
export function idInKey(key: string | undefined): string | undefined {
  return key?.slice(1) || undefined;
}

/** As much of a version as its key tells. */
export function versionInKey(key: string | undefined): Version | undefined {
  if (key === undefined) return undefined;
  const version = {
    id: key.slice(1),
    size: 0,
    mode: key.startsWith("f") ? 0o644 : 0o755,
    mtime: 0,
  };
  if (key === "d") return { ...version, kind: "folder" };
  return { ...version, kind: key.startsWith("l") ? "link" : "file" };
}

export function isExecutable({ mode }: Pick<Version, "mode">): boolean {
  return (mode & 0o100) !== 0;
}

/** The same version with other bytes. */
export function withContent(version: Version, content: Buffer): Item {
  return { version: { ...version, id: blobId(content), size: content.length }, content };
}

export function isText(content: Content): content is Buffer {
  return Buffer.isBuffer(content) && !content.subarray(0, 8000).includes(0);
}

/** Describes a file, symlink or folder. Pipes, sockets and devices have no description. */
export function statOf(stats: Stats, now: number): Stat | undefined {
  const { ino, size, mtimeMs: mtime, ctimeMs } = stats;
  const mode = stats.mode & 0o777;
  if (stats.isDirectory()) {
    return { kind: "folder", size: 0, mode, mtime, stamp: String(ino), isSettled: true };
  }
  if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
  // Most file systems tick every few milliseconds, and some every second or two.
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 15;
  return {
    kind: stats.isFile() ? "file" : "link",
    size,
    mode,
    mtime,
    stamp: `${ino}:${size}:${mode}:${shortTime(mtime)}:${shortTime(ctimeMs)}`,
    isSettled: Math.abs(now - mtime) > tickMs,
  };
}

/** The stamp to remember. An empty one matches nothing, so the content is read again next time. */
export function lastingStamp({ stamp, isSettled }: Pick<Stat, "stamp" | "isSettled">): string {
  return isSettled ? stamp : "";
}

/** Stands for a folder's whole listing, given each name with its stamp. */
export function listingDigest(stamps: Iterable<readonly [string, string]>): string {
  const lines = Array.from(stamps, ([name, stamp]) => `${name}\0${stamp}`);
  return createHash("sha1").update(lines.sort().join("\0")).digest("base64url");
}

/** The low 32 bits of a time in tenths of milliseconds. An integer prints several times faster. */
function shortTime(milliseconds: number): number {
  return (milliseconds * 10) | 0;
}

function blobHash(size: number, algorithm: string): Hash {
  return createHash(algorithm).update(`blob ${size}\0`);
}
