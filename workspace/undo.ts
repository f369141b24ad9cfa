import { isWithinAny } from "./fs/paths.ts";
import { freeze } from "./git/tracked.ts";
import { isNeededElsewhere, keepRefs, OBJECT, sharedWith } from "./git/worktrees.ts";
import { type Summary, summarise } from "./review/summary.ts";
import { uncoveredChanges } from "./review/uncovered.ts";
import { type Change, compare } from "./snapshot/compare.ts";
import { checkContent, restore } from "./snapshot/restore.ts";
import { isGitData, snapshotNow } from "./snapshot/work.ts";
import { type Operation, operate } from "./state/operation.ts";
import { listRuns, type RunRecord, saveRecord } from "./state/records.ts";

export interface Undone extends Summary {
  /** Undoing this record brings back what was there. Unset: nothing was changed. */
  record?: RunRecord;
  /** Nothing differs from the snapshot. */
  isSame: boolean;
  /** Folders of packages and caches that have changed, and stay so. */
  uncovered: string[];
}

/** Puts a project back as it was before a run, an undo or an apply. With `dryRun` it only tells what would change. */
export function undoChanges(stateDir: string, run: RunRecord, dryRun = false): Promise<Undone> {
  async function work({ store, before, commit }: Operation): Promise<Undone> {
    const now = await snapshotNow(store, stateDir, run, before);
    const shared = run.repos.flatMap(
      (repo) => sharedWith(store, repo, run.started, before, now) ?? [],
    );
    const changes = compare(store, now, before).filter(
      (change) =>
        !isWithinAny(run.copy?.roots ?? [], change.path) &&
        // An editor's git may have held a lock at that moment. Brought back, it would block every later git.
        !(change.to && change.path.endsWith(".lock") && isGitData(change.path, run.repos)) &&
        !shared.some((one) => isNeededElsewhere(change, one)),
    );
    const theirs = shared.flatMap(({ refs }) => [...refs.keys()]);
    const summary = {
      ...summarise(
        store,
        stateDir,
        { ...run, copy: undefined },
        { before: now, after: before, changes },
      ),
      uncovered: uncoveredChanges(run, before),
    };
    summary.refs = summary.refs.filter(
      ({ name, repo }) => !theirs.includes(name) && !(run.copy && repo === "."),
    );
    if (dryRun || changes.length === 0) return { ...summary, isSame: changes.length === 0 };

    await checkContent(store, changes);
    const record = await commit(now, async () => {
      markCopies(stateDir, run);
      // If we are killed, no ref is left pointing at an object that is gone.
      const stores = run.repos
        .map(({ commonDir }) => `${commonDir}/objects`)
        .filter((folder) => !changes.some(({ path }) => path === folder));
      const isSpare = ({ path, to }: Change): boolean =>
        !to && OBJECT.test(path) && isWithinAny(stores, path);
      restore(
        store,
        changes.filter((change) => !isSpare(change)),
      );
      restore(store, changes.filter(isSpare));
      for (const { repo, paths } of run.copy ? [] : run.frozen) await freeze(repo, paths, false);
      for (const one of shared) {
        if (changes.some(({ path }) => path === `${one.repo.commonDir}/packed-refs`))
          await keepRefs(one);
      }
    });
    return { ...summary, record, isSame: false };
  }
  return operate(stateDir, "undo", run, work, dryRun);
}

/** Once an apply is undone, its copy is again the only place where that work is sure to last. */
function markCopies(stateDir: string, undone: RunRecord): void {
  const runs = listRuns(stateDir, undone.project);
  const reverted = runs
    .filter(({ kind, id }) => kind === "apply" && id >= undone.id)
    .map(({ target }) => target);
  for (const run of runs) {
    if (run.copy && reverted.includes(run.id))
      saveRecord(stateDir, { ...run, copy: { ...run.copy, applied: false } });
  }
}
