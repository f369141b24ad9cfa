// Paths in a checkout are relative to its top. A folder's path ends in a slash, and the top's is
// "".
import { decodeName, native } from "./paths.ts";

export function isFolderPath(path: string): boolean {
  return path === "" || path.endsWith("/");
}

/** The folder that holds `path`. */
export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
}

/** The last part of `path`, with its slash if it is a folder. */
export function nameOf(path: string): string {
  return path.slice(parentOf(path).length);
}

export function withoutSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** Whether a name from inside is one plain name, spelt the one way in which a listing gives it. */
export function isPlainName(name: string): boolean {
  const bare = withoutSlash(name);
  if (bare === "" || bare === "." || bare === ".." || /[/\0]/.test(bare)) return false;
  return !/\p{Cs}/u.test(bare) || decodeName(Buffer.from(native(bare))) === bare;
}

/** Maps all spellings that some file system takes for the same path to one. */
export function foldPath(path: string): string {
  if (/^[\w/-]*(\.[\w-][\w/-]*)*$/.test(path)) return path.toLowerCase();
  return path
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toUpperCase()
    .toLowerCase()
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, "");
}

/**
 * Whether a path is a `.git` or lies in one, in any spelling. `git~1` is its short name on NTFS.
 */
export function isInGitFolder(path: string): boolean {
  return /(^|[/\\])(\.git|git~1)([/\\:]|$)/.test(foldPath(path));
}
