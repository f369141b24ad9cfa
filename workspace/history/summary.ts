import { isInGitFolder, parentOf, withoutSlash } from "../fs/names.ts";
import { shown } from "../fs/paths.ts";
import { keyOf, type Version } from "../fs/version.ts";
import { type GitChange, isRefKey, subjectOf, symbolicTarget } from "../git/state.ts";
import { hazardsOf } from "./hazards.ts";
import { type ChangeLine, placeOf } from "./journal.ts";
import type { VersionStore } from "./versions.ts";

export interface FileChange {
  /** From the project's top. Absolute for a path outside it. */
  path: string;
  change: "added" | "deleted" | "modified" | "mode";
  kind: Version["kind"];
  /** Why it could run on the host. */
  flags: string[];
  /** The ids of the tool calls that changed it. */
  calls?: string[];
  /** Why it has not come out. */
  held?: string;
}

export interface RefChange {
  repo: string;
  name: string;
  from?: string;
  to?: string;
}

export interface Summary {
  files: FileChange[];
  refs: RefChange[];
}

/** Changes to one path that followed each other with nobody else's in between. */
export interface Stretch {
  root: string;
  path: string;
  before?: Version;
  after?: Version;
  /** The key of each version that was written on the way, the last included. */
  keys?: (string | undefined)[];
  calls?: string[];
  held?: string;
}

/** Each changed path's stretches, in order, by its absolute path. */
export function stretchesOf(changes: readonly ChangeLine[]): Map<string, Stretch[]> {
  const byPlace = new Map<string, Stretch[]>();
  for (const line of changes) {
    if (line.type !== "file") continue;
    const { root, path, before, after, call } = line;
    const stretches = byPlace.get(placeOf(line)) ?? [];
    byPlace.set(placeOf(line), stretches);
    let last = stretches.at(-1);
    // A write that a kill cut off is on record without having happened.
    const follows = last && [last.after, last.before].some((one) => keyOf(one) === keyOf(before));
    if (!last || !follows) {
      last = { root, path, before, keys: [], calls: [] };
      stretches.push(last);
    }
    last.after = after;
    last.keys?.push(keyOf(after));
    if (call && !last.calls?.includes(call)) last.calls?.push(call);
  }
  return byPlace;
}

/** One row for each path. A folder that came or went shows in its files, if it had any. */
export function summariseFiles(
  store: VersionStore,
  project: string,
  paths: Iterable<readonly Stretch[]>,
): FileChange[] {
  const real = [...paths]
    .map((stretches) => stretches.filter(({ before, after }) => keyOf(before) !== keyOf(after)))
    .filter(([first]) => first && !isInGitFolder(first.path));
  const parents = new Set(real.flat().map((one) => parentOf(placeOf(one))));
  const files: FileChange[] = [];
  for (const stretches of real) {
    const [first, last] = [stretches[0], stretches.at(-1)];
    if (!first || !last || parents.has(placeOf(first))) continue;
    const [before, after] = [first.before, last.after];
    const calls = [...new Set(stretches.flatMap((one) => one.calls ?? []))];
    files.push({
      path: shown(project, withoutSlash(placeOf(first))),
      change: nameChange(before, after),
      kind: (after ?? before ?? first.after)?.kind ?? "file",
      flags: hazardsOf(store, { path: first.path, before, after }),
      calls: calls.length > 0 ? calls : undefined,
      held: last.held,
    });
  }
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The refs and stashes among some changes, each from its first value to its last. */
export function summariseRefs(
  project: string,
  lines: Iterable<{ repo: string; changes: readonly GitChange[] }>,
): RefChange[] {
  const refs = new Map<string, RefChange>();
  for (const { repo, changes } of lines) {
    for (const { key, from, to } of changes) {
      const stash = subjectOf("stash", key);
      if (!isRefKey(key) && !stash) continue;
      const show = (value?: string): string | undefined =>
        value && (stash ?? symbolicTarget(value) ?? value);
      const first = refs.get(`${repo}\0${key}`) ?? { from: show(from) };
      const name = stash ? "refs/stash" : key;
      refs.set(`${repo}\0${key}`, {
        repo: shown(project, repo),
        name,
        from: first.from,
        to: show(to),
      });
    }
  }
  return [...refs.values()]
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function nameChange(before?: Version, after?: Version): FileChange["change"] {
  if (!after) return "deleted";
  if (!before) return "added";
  return before.kind === after.kind && before.id === after.id ? "mode" : "modified";
}
