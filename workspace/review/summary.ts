import { basename, dirname } from "node:path";
import { foldersBetween, inspect, isWithinAny, shown } from "../fs/paths.ts";
import { isRebuildable } from "../fs/scan.ts";
import { compareRefs, type RefChange, refsIn } from "../git/refs.ts";
import { type Change, hasSameContent } from "../snapshot/compare.ts";
import type { Kind } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";
import { isGitData, type Work } from "../snapshot/work.ts";
import { copyFolder, type RunRecord } from "../state/records.ts";
import { hazardsOf } from "./hazards.ts";

export interface FileChange {
  /** From the project's top; absolute for another mount. */
  path: string;
  change: "added" | "deleted" | "modified" | "mode";
  kind: Kind;
  /** For a folder of packages or a `.git` that came or went whole: the files in it, which are not listed. */
  files?: number;
  /** Why it could run on the host. */
  flags: string[];
  /** It was last written after the run had ended, so not by the agent. */
  afterRun?: true;
}

export interface Summary {
  files: FileChange[];
  refs: (RefChange & { repo: string })[];
}

/** Changes as a person wants to read them: files and refs, with git's bookkeeping and bulk folders folded away. */
export function summarise(store: Store, stateDir: string, run: RunRecord, work: Work): Summary {
  const { project, repos, ended } = run;
  const baseOf = (path: string): string =>
    isWithinAny(run.copy?.roots ?? [], path) ? copyFolder(stateDir, run) : "";
  const files: FileChange[] = [];
  const { listed, folded } = fold(work.changes, run);
  const parents = new Set(listed.map(({ path }) => dirname(path)));
  for (const change of listed) {
    const { path, from, to } = change;
    const isFolder = (to ?? from)?.kind === "folder";
    // A new or deleted folder shows in its files.
    if (isFolder && !(from && to) && parents.has(path)) continue;
    const written = isFolder ? undefined : inspect(baseOf(path) + path)?.ctimeMs;
    files.push({
      path: shown(project, path),
      change: nameOf(store, change),
      kind: (to ?? from)?.kind ?? "file",
      files: folded.get(path),
      flags: hazardsOf(store, change, project, baseOf(path)),
      afterRun: !run.copy && ended && written && written > ended ? true : undefined,
    });
  }
  const refs = repos.flatMap((repo, at) =>
    compareRefs(refsIn(store, work.before, repo), refsIn(store, work.after, repo))
      .filter(
        ({ name }) =>
          name === "HEAD" ||
          repos.findIndex(({ commonDir }) => commonDir === repo.commonDir) === at,
      )
      .map((change) => ({ ...change, repo: shown(project, repo.workTree) })),
  );
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), refs };
}

/** The changes that are listed one by one, and for each folded folder the number of files in it. */
export function fold(
  changes: readonly Change[],
  { repos }: RunRecord,
): { listed: Change[]; folded: Map<string, number> } {
  const folded = new Map<string, number>();
  const listed = changes.filter(({ path, from, to }) => {
    if (isGitData(path, repos)) return false;
    const isFolder = (to ?? from)?.kind === "folder";
    const holder =
      folded.size > 0 ? foldersBetween("/", path).find((folder) => folded.has(folder)) : undefined;
    if (holder) folded.set(holder, (folded.get(holder) ?? 0) + (isFolder ? 0 : 1));
    else if (
      isFolder &&
      !(from && to) &&
      (basename(path) === ".git" || isRebuildable(path, basename(path)))
    )
      folded.set(path, 0);
    return !holder;
  });
  return { listed, folded };
}

function nameOf(store: Store, { from, to }: Change): FileChange["change"] {
  if (!from || !to) return to ? "added" : "deleted";
  return from.kind === to.kind && hasSameContent(store, from, to) ? "mode" : "modified";
}
