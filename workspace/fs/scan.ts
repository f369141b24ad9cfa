import { type Dirent, existsSync, readdirSync } from "node:fs";
import { codeOf } from "../../common/errors.ts";
import { decodeName, grant, inspect, native } from "./paths.ts";

export interface Listing {
  names: string[];
  /** The entries that are not plain files. An object for each file would cost a large tree more than its walk. */
  special: Dirent[];
  /** The folder's inode and change time when it was listed; unset if that was too recent to rely on. */
  stamp?: string;
}

/** Every folder that was walked, by its path. */
export type Tree = Map<string, Listing>;

export interface Scan {
  tree: Tree;
  /** The folders that `skip` named. */
  skipped: string[];
  /** The folders that we may not read. */
  closed: string[];
}

export interface ScanOptions {
  skip(path: string, name: string): boolean;
  /** A folder that has not changed since this tree was listed is not read again. */
  earlier?: Tree;
  /** Reopen folders of our own that were closed with `chmod`, so that nothing can hide in them. */
  unlock?: boolean;
  onListed?(folder: string, names: readonly string[]): void;
}

const REBUILDABLE =
  /^(node_modules|__pycache__|\.(tox|nox|next|nuxt|turbo|pnpm-store|(mypy|pytest|ruff)_cache))$/;
const LOOSE_OBJECTS = /\/objects\/[0-9a-f]{2}$/;

/** Lists the folders below `roots`, following no symlink. */
export function scan(
  roots: readonly string[],
  { skip, earlier, unlock, onListed }: ScanOptions,
): Scan {
  const found: Scan = { tree: new Map(), skipped: [], closed: [] };
  const queue = roots.filter((root) => inspect(root)?.isDirectory());
  for (const folder of queue) {
    if (found.tree.has(folder)) continue;
    if (unlock) grant(folder, 0o500);
    const listing = list(folder, earlier?.get(folder));
    if (!listing) {
      if (inspect(folder)) found.closed.push(folder);
      continue;
    }
    found.tree.set(folder, listing);
    onListed?.(folder, listing.names);
    for (const entry of listing.special) {
      if (!entry.isDirectory()) continue;
      const path = `${folder}/${entry.name}`;
      if (skip(path, entry.name)) found.skipped.push(path);
      else if (!holdsLooseObjects(path)) queue.push(path);
    }
  }
  return found;
}

/** One folder's entries, or `undefined` if it is gone or closed to us. */
export function list(folder: string, earlier?: Listing): Listing | undefined {
  // Through `/.`, a folder that can be listed but not entered counts as closed.
  const stats = inspect(`${folder}/.`);
  if (!stats) return undefined;
  const stamp = hasSettled(stats.ctimeMs, Date.now()) ? `${stats.ino}:${stats.ctimeMs}` : undefined;
  if (stamp && earlier?.stamp === stamp) return earlier;
  try {
    const entries = readEntries(folder);
    return {
      stamp,
      names: entries.map(({ name }) => name),
      special: entries.filter((entry) => !entry.isFile()),
    };
  } catch (error) {
    if (["EACCES", "EPERM", "ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** Whether any later write must give a later change time. File systems tick in milliseconds, some in seconds. */
export function hasSettled(changed: number, now: number): boolean {
  return now - changed > (changed % 1000 === 0 ? 2000 : 20);
}

/** Installed packages and caches: a tool can make them again. */
export function isRebuildable(path: string, name: string): boolean {
  if (path.includes("/.git/")) return false;
  if (name === "target") return existsSync(`${path}/CACHEDIR.TAG`);
  if (/^\.?v?env$/.test(name)) return existsSync(`${path}/pyvenv.cfg`);
  return REBUILDABLE.test(name);
}

/** For a folder that may be gone, with the file that told what it was. */
export function hasRebuildableName(name: string): boolean {
  return /^(target|\.?v?env)$/.test(name) || REBUILDABLE.test(name);
}

/** One of the 256 folders in which git keeps files that never change. */
export function holdsLooseObjects(folder: string): boolean {
  return LOOSE_OBJECTS.test(folder) && folder.includes("/.git/");
}

function readEntries(folder: string): Dirent[] {
  const entries = readdirSync(native(folder), { withFileTypes: true });
  if (!entries.some(({ name }) => name.includes("\ufffd"))) return entries;
  return readdirSync(native(folder), { withFileTypes: true, encoding: "latin1" }).map((entry) =>
    Object.assign(entry, { name: decodeName(Buffer.from(entry.name, "latin1")) }),
  );
}
