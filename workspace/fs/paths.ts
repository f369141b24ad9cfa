import {
  chmodSync,
  closeSync,
  constants,
  lchownSync,
  lstatSync,
  openSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { codeOf } from "../../common/errors.ts";

const debug = debugLog("workspace");

const UID = process.getuid?.();
const QUIETLY = { throwIfNoEntry: false };
const ESCAPED_BYTE = /[\udc80-\udcff]/u;

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) &&
    (path.length === folder.length || path[folder.length] === "/" || folder === "/")
  );
}

export function isWithinAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isWithin(folder, path));
}

/** The folders strictly between `root` and `path`, outermost first. */
export function foldersBetween(root: string, path: string): string[] {
  const parent = dirname(path);
  return parent.length > root.length ? [...foldersBetween(root, parent), parent] : [];
}

/** A path as the user would write it in the project. */
export function shown(project: string, path: string): string {
  return isWithin(project, path) ? relative(project, path) || "." : path;
}

/** A file name as text. One that is not UTF-8 keeps its high bytes as lone surrogates, which `native` turns back. */
export function decodeName(bytes: Buffer): string {
  const text = bytes.toString();
  if (Buffer.from(text).equals(bytes)) return text;
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : 0xdc00 + byte)));
}

/** A path as the file system wants it. */
export function native(path: string): string | Buffer {
  if (!ESCAPED_BYTE.test(path)) return path;
  return Buffer.concat(
    Array.from(path, (one) => Buffer.from(one, ESCAPED_BYTE.test(one) ? "latin1" : "utf8")),
  );
}

/** What is at `path` itself, or `undefined` if nothing can be seen there. */
export function inspect(path: string): Stats | undefined {
  return look(native(path));
}

/** `inspect` for many names in one folder. */
export function inspectAll(folder: string, names: readonly string[]): (Stats | undefined)[] {
  const isText = !ESCAPED_BYTE.test(folder + names.join());
  return names.map((name) => (isText ? look : inspect)(`${folder}/${name}`));
}

/** Makes paths relative where it can: the kernel's time for a look-up grows with the path. */
export function shortened(): (path: string) => string {
  const here = `${realPath(".")}/`;
  return (path) => (path.startsWith(here) ? path.slice(here.length) : path);
}

/** `path` with every symlink resolved, as far as it exists. */
export function realPath(path: string): string {
  try {
    return decodeName(realpathSync.native(native(path), "buffer"));
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The text of a file that an agent may have made. A pipe, a huge file or an unreadable one counts as absent. */
export function peek(path: string, flags = 0): string | undefined {
  return peekBytes(path, 4 << 20, flags)?.toString();
}

export function peekBytes(path: string, limit: number, flags = 0): Buffer | undefined {
  try {
    const stats = statSync(native(path), QUIETLY);
    if (!stats?.isFile() || stats.size > limit) return undefined;
    const file = openSync(native(path), constants.O_RDONLY | constants.O_NONBLOCK | flags);
    try {
      return readFileSync(file);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    return debug.dropped("A file counts as absent")(error);
  }
}

/** Adds owner permissions to something of our own, and says whether it had to. Root needs none. */
export function grant(path: string, bits: number): boolean {
  const stats = UID === 0 ? undefined : inspect(path);
  if (!stats || stats.uid !== UID || stats.isSymbolicLink() || (stats.mode & bits) === bits)
    return false;
  chmodSync(native(path), stats.mode | bits);
  return true;
}

/** Under root, gives something that we made to `owner`; by default, to the owner of its folder. */
export function handOver(path: string, owner?: { uid: number; gid: number }): void {
  const to = UID === 0 ? (owner ?? inspect(dirname(path))) : undefined;
  try {
    if (to) lchownSync(native(path), to.uid, to.gid);
  } catch (error) {
    // Some file systems have no owners, and a user namespace may not know this one.
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(codeOf(error) ?? "")) throw error;
  }
}

function look(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, QUIETLY);
  } catch (error) {
    return debug.dropped("A path counts as absent")(error);
  }
}
