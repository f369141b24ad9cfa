import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { foldersBetween } from "../fs/paths.ts";
import { plainGit } from "../git/run.ts";
import { type Change, hasSameContent, isSame } from "../snapshot/compare.ts";
import { contentOf, type Entry } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";

export interface Merge {
  /** What to do to the project, parents first. Where there is a conflict, the agent's side wins. */
  changes: Change[];
  conflicts: string[];
}

const LARGEST_BYTES = 16 << 20;

/** Merges the agent's changes (`theirs`) with those made in the project since (`ours`). `folder` is for scratch files. */
export async function mergeFiles(
  store: Store,
  ours: readonly Change[],
  theirs: readonly Change[],
  folder: string,
): Promise<Merge> {
  const own = new Map(ours.map((change) => [change.path, change]));
  const inUse = new Set(ours.flatMap(({ path, to }) => (to ? foldersBetween("/", path) : [])));
  const planned = new Map<string, Change>();
  const conflicts = new Set<string>();
  for (const { path, from: base, to } of theirs) {
    const mine = own.get(path);
    const from = mine ? mine.to : base;
    if (isSame(store, from, to) || (mine && from?.kind === "folder" && to?.kind === "folder"))
      continue;
    for (const parent of to ? foldersBetween("/", path) : []) {
      const lost = own.get(parent);
      if (lost?.from?.kind !== "folder" || lost.to?.kind === "folder" || planned.has(parent))
        continue;
      conflicts.add(parent);
      planned.set(parent, { path: parent, from: lost.to, to: lost.from });
    }
    if (to && to.kind !== "folder" && inUse.has(path)) conflicts.add(path);
    const merged = mine ? await mergeFile(store, base, from, to, folder) : undefined;
    if (mine && !merged) conflicts.add(path);
    if (!merged || !isSame(store, from, merged))
      planned.set(path, { path, from, to: merged ?? to });
  }
  return { changes: [...planned.values()], conflicts: [...conflicts].sort() };
}

async function mergeFile(
  store: Store,
  base: Entry | undefined,
  ours: Entry | undefined,
  theirs: Entry | undefined,
  folder: string,
): Promise<Entry | undefined> {
  if (base?.kind !== "file" || ours?.kind !== "file" || theirs?.kind !== "file") return undefined;
  const mode = theirs.mode === base.mode ? ours.mode : theirs.mode;
  if (hasSameContent(store, base, theirs)) return { ...ours, mode };
  if (hasSameContent(store, base, ours) || hasSameContent(store, ours, theirs))
    return { ...theirs, mode };
  if (Math.max(base.size, ours.size, theirs.size) > LARGEST_BYTES) return undefined;
  for (const [name, entry] of Object.entries({ ours, base, theirs }))
    writeFileSync(join(folder, name), contentOf(store, entry));
  // It fails on a conflict and on binary content.
  const merged = await plainGit(["merge-file", "--stdout", "ours", "base", "theirs"], folder).catch(
    () => undefined,
  );
  return merged && { ...ours, mode, size: merged.length, id: store.put(merged), offset: 0 };
}
