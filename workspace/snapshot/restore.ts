import {
  chmodSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, SandboxError } from "../../common/errors.ts";
import { grant, handOver, inspect, native, realPath } from "../fs/paths.ts";
import type { Change } from "./compare.ts";
import { contentOf, type Entry } from "./format.ts";
import type { Store } from "./store.ts";

/** Each file is written under this name and then renamed. One that a crash leaves is reused by the next attempt. */
export const DRAFT = ".sandbox-draft";

/** Throws if the store has lost any content that `restore` would need. */
export async function checkContent(store: Store, changes: readonly Change[]): Promise<void> {
  for (const { to } of changes) if (to && to.offset === undefined) await store.check(to.id);
}

/** Makes each path as its `to` says, below the folder `base`. It writes through no symlink, and can be repeated. */
export function restore(store: Store, changes: readonly Change[], base = ""): void {
  const modes = new Map<string, number>();
  const entered = new Set<string>();

  function enter(folder: string): void {
    if (entered.has(folder)) return;
    if (realPath(folder) !== folder)
      throw new SandboxError(`${folder} has become a symlink. Nothing is written through it.`);
    const mode = inspect(folder)?.mode ?? 0;
    if (grant(folder, 0o700) && !modes.has(folder)) modes.set(folder, mode);
    entered.add(folder);
  }

  for (const { path, from, to } of changes.toReversed()) {
    if (
      !from ||
      (to && to.kind !== "special" && (from.kind === "folder") === (to.kind === "folder"))
    )
      continue;
    if (from.kind === "special" && to?.kind === "special") continue;
    enter(dirname(base + path));
    remove(base + path, from, to !== undefined);
    modes.delete(base + path);
  }
  entered.clear();
  for (const { path, from, to } of changes) {
    if (!to || to.kind === "special" || to.kind === "unreadable") continue;
    const place = base + path;
    if (to.kind === "folder") modes.set(place, to.mode);
    if (to.kind === "folder" && from?.kind === "folder") continue;
    enter(dirname(place));
    if (to.kind !== "folder") write(store, place, to);
    else if (!inspect(place)?.isDirectory()) {
      mkdirSync(native(place), 0o700);
      handOver(place, to);
    }
  }
  for (const [folder, mode] of [...modes].sort(([a], [b]) => b.length - a.length))
    chmodSync(native(folder), mode);
}

function remove(path: string, { kind }: Entry, isInTheWay: boolean): void {
  if (kind !== "folder") {
    rmSync(native(path), { force: true });
    return;
  }
  try {
    rmdirSync(native(path));
  } catch (error) {
    // What is left in it is in no snapshot, so it must not be lost.
    if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "ENOENT") throw error;
    if (isInTheWay && inspect(path))
      renameSync(native(path), native(`${path}.moved-${Date.now()}`));
  }
}

function write(store: Store, path: string, entry: Entry): void {
  const draft = join(dirname(path), DRAFT);
  if (inspect(draft)) rmSync(native(draft));
  try {
    if (entry.kind === "link") symlinkSync(contentOf(store, entry), native(draft));
    else if (entry.offset === undefined) store.copyOut(entry.id, draft);
    else writeFileSync(native(draft), contentOf(store, entry), { flag: "wx", mode: 0o600 });
    handOver(draft, entry);
    if (entry.kind === "file") chmodSync(native(draft), entry.mode);
    renameSync(native(draft), native(path));
  } catch (error) {
    rmSync(native(draft), { force: true });
    throw error;
  }
}
