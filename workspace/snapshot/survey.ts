import type { Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { grant, inspect, inspectAll, shortened } from "../fs/paths.ts";
import { hasSettled, holdsLooseObjects, list, type Tree } from "../fs/scan.ts";
import type { Bundle, Entry, Snapshot } from "./format.ts";
import { share, stampOf } from "./stamp.ts";
import type { Store } from "./store.ts";

export interface Scope {
  roots: string[];
  skipped: string[];
  /** Files to pass over. */
  omitted?: readonly string[];
  /** Where a path really is, if not at that path: in a copy. */
  locate?: (path: string) => string;
  /** Listings that were just made. */
  tree?: Tree;
  /** The stamps of some of those folders, from another thread. */
  stamped?: ReadonlyMap<string, string[]>;
  /** What has not changed since this snapshot is not read again. */
  earlier?: Snapshot;
  /** An agent has been here: reopen what it closed with `chmod`, and do not assume that git's objects never change. */
  afterRun?: boolean;
  shortcut?: Shortcut;
  signal?: AbortSignal;
}

/** An entry whose content is yet to be read. */
export interface Found extends Omit<Entry, "id" | "offset"> {
  inode: number;
  /** Its change time; `NaN` if that was too recent to rely on. */
  changed: number;
}

/** A quicker way to the content of some small files than reading each. */
export type Shortcut = (files: readonly Found[]) => Promise<Map<Found, Buffer>>;

export interface Group {
  folder: string;
  stamp: string;
  found: Found[];
}

const SLICE_MS = 3;

/** Walks the scope, and parts it into the bundles that still hold and the groups that must be read. */
export async function survey(
  store: Store,
  scope: Scope,
): Promise<{ kept: Bundle[]; fresh: Group[] }> {
  const { locate = (path) => path, afterRun } = scope;
  const earlier = new Map<string, Bundle[]>();
  for (const bundle of scope.earlier?.bundles ?? []) {
    const key = `${bundle.stamp}${bundle.folder}`;
    if (bundle.stamp) earlier.set(key, [...(earlier.get(key) ?? []), bundle]);
  }
  const skipped = new Set(scope.skipped);
  const omitted = new Set(scope.omitted);
  const withOmitted = new Set([...omitted].map(dirname));
  const kept: Bundle[] = [];
  const fresh: Group[] = [];
  const queue: string[] = [];

  function reuse(folder: string, ...stamps: string[]): boolean {
    const bundles = stamps.flatMap((stamp) => earlier.get(`${stamp}${folder}`));
    if (!bundles.every(isWhole)) return false;
    kept.push(...bundles);
    return true;
  }

  function isWhole(bundle?: Bundle): bundle is Bundle {
    return (
      bundle !== undefined &&
      [bundle.id, ...Object.values(bundle.large)].every((id) => store.has(id))
    );
  }

  /** The other thread stamps a folder as it was listed, so its stamps hold only where nothing is left out. */
  function reuseStamped(folder: string): boolean {
    const stamps = scope.stamped?.get(folder);
    if (!stamps || withOmitted.has(folder)) return false;
    const subfolders =
      scope.tree?.get(folder)?.special.filter((entry) => entry.isDirectory()) ?? [];
    const paths = subfolders.map(({ name }) => `${folder}/${name}`);
    if (paths.some((path) => skipped.has(path)) || !reuse(folder, ...stamps)) return false;
    for (const path of paths) queue.push(path);
    return true;
  }

  /** `seen` has what is at each name. */
  function visit(
    folder: string,
    names: readonly string[],
    seen: (Stats | undefined)[],
    fixed?: string,
  ): void {
    const now = Date.now();
    for (let at = 0; at < names.length; at++) {
      if (!seen[at]?.isDirectory()) continue;
      const path = `${folder === "/" ? "" : folder}/${names[at]}`;
      if (skipped.has(path)) seen[at] = undefined;
      else queue.push(path);
    }
    const stamp = fixed ?? stampOf(names, seen, now);
    if (fixed === undefined && reuse(folder, stamp)) return;
    fresh.push({
      folder,
      stamp,
      found: names.flatMap((name, at) => (seen[at] ? describe(name, seen[at], now) : [])),
    });
  }

  for (const root of scope.roots) visit(dirname(root), [basename(root)], [inspect(locate(root))]);
  const shorten = shortened();
  let paused = performance.now();
  for (const folder of queue) {
    if (reuseStamped(folder)) continue;
    const place = locate(folder);
    if (afterRun) grant(place, 0o500);
    let fixed: string | undefined;
    if (!afterRun && holdsLooseObjects(folder)) {
      const changed = inspect(place)?.ctimeMs ?? Date.now();
      fixed = hasSettled(changed, Date.now()) ? String(changed) : "";
      if (reuse(folder, fixed)) continue;
    }
    let names = (scope.tree?.get(place) ?? list(place))?.names ?? [];
    if (withOmitted.has(folder)) names = names.filter((name) => !omitted.has(`${folder}/${name}`));
    for (const group of share(names)) {
      visit(folder, group, inspectAll(shorten(place), group), fixed);
      // The container starts meanwhile, and its steps need the event loop.
      if (performance.now() - paused < SLICE_MS) continue;
      await setImmediate();
      scope.signal?.throwIfAborted();
      paused = performance.now();
    }
  }
  return { kept, fresh };
}

function kindOf(stats: Stats): Found["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "folder";
  return stats.isSymbolicLink() ? "link" : "special";
}

function describe(name: string, stats: Stats, now: number): Found {
  const kind = kindOf(stats);
  const { mode, uid, gid, size, ino, ctimeMs } = stats;
  const changed = hasSettled(ctimeMs, now) ? ctimeMs : Number.NaN;
  return {
    name,
    kind,
    mode: mode & 0o7777,
    uid,
    gid,
    size: kind === "file" ? size : 0,
    inode: ino,
    changed,
  };
}
