import { rmSync } from "node:fs";
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { inspect, isWithinAny } from "../fs/paths.ts";
import { Store, sizeOf } from "../snapshot/store.ts";
import { isGitData, workOf } from "../snapshot/work.ts";
import { collect, objectsNeededBy } from "./collect.ts";
import { namesIn, projectFolder, projectsFolder, removeFolder } from "./folders.ts";
import { liveLeases } from "./lease.ts";
import { awayFile, copyFolder, listRuns, type RunRecord, recordFile } from "./records.ts";

const debug = debugLog("workspace");

/** For each project. Runs that started from the same state share one snapshot. */
const KEPT = { records: 40, snapshots: 20, copies: 3, extraBytes: 2 * 2 ** 30 };
/** Trimming reads every snapshot, so it waits until there are this many too many. */
const SLACK = 5;

/** Whether dropping a run would lose work that exists only in its copy. When that cannot be told, it would. */
export async function holdsUnappliedWork(stateDir: string, run: RunRecord): Promise<boolean> {
  if (inspect(awayFile(stateDir, run))) return true;
  if (!run.copy || run.copy.applied || !inspect(copyFolder(stateDir, run))) return false;
  const { roots } = run.copy;
  const store = new Store(projectFolder(stateDir, run.project), false);
  const work = await workOf(store, stateDir, run).catch(
    debug.dropped("The work in a copy cannot be read"),
  );
  // Git rewrites its index when it only looks. A commit, a stash or a staged file adds objects.
  const isWork = (path: string): boolean =>
    !isGitData(path, run.repos) || /\/(objects|refs)\/|\/packed-refs$/.test(path);
  return work?.changes.some(({ path }) => isWithinAny(roots, path) && isWork(path)) ?? true;
}

/** Drops one run's record, snapshot and copy. It refuses one that is going, and unapplied work unless forced. */
export async function dropRun(stateDir: string, run: RunRecord, force = false): Promise<void> {
  if (isGoing(stateDir, run))
    throw new SandboxError(`${run.name} is still running.`, { fix: `sandbox stop ${run.name}` });
  if (!force && (await holdsUnappliedWork(stateDir, run))) {
    throw new SandboxError(`${run.name} holds work that was never applied.`, {
      fix: `Keep it with: sandbox apply ${run.name}. To lose it, add --force`,
    });
  }
  forget(stateDir, run);
  collect(stateDir, projectFolder(stateDir, run.project));
}

export interface PruneOptions {
  /** Only runs that started before this time, in milliseconds since 1970. Unset: all. */
  before?: number;
  /** Drop unapplied work too. */
  force?: boolean;
  dryRun?: boolean;
}

/** Drops the stored runs of all projects. `kept` are those spared for their unapplied work. */
export async function pruneRuns(
  stateDir: string,
  { before = Number.POSITIVE_INFINITY, force, dryRun }: PruneOptions = {},
): Promise<{ dropped: RunRecord[]; kept: RunRecord[] }> {
  const dropped: RunRecord[] = [];
  const kept: RunRecord[] = [];
  for (const run of listRuns(stateDir).filter(
    (one) => one.started < before && !isGoing(stateDir, one),
  )) {
    (!force && (await holdsUnappliedWork(stateDir, run)) ? kept : dropped).push(run);
  }
  if (dryRun) return { dropped, kept };
  for (const run of dropped) forget(stateDir, run);
  for (const name of namesIn(projectsFolder(stateDir)))
    collect(stateDir, join(projectsFolder(stateDir), name));
  return { dropped, kept };
}

/** Keeps a project's store bounded, by dropping its oldest runs. `addedBytes` is what the caller has just stored. */
export async function trimRuns(
  stateDir: string,
  project: string,
  addedBytes = 0,
  kept = KEPT,
): Promise<void> {
  const runs = listRuns(stateDir, project);
  const states = new Set(runs.map(({ snapshot }) => snapshot)).size;
  const spareCopies = runs.filter(({ copy }) => copy).slice(kept.copies);
  const isDue =
    (runs[0]?.copy && spareCopies.length > 0) ||
    runs.length > kept.records + SLACK ||
    states > kept.snapshots + SLACK ||
    addedBytes > kept.extraBytes / 32;
  if (!isDue) return;
  const store = new Store(projectFolder(stateDir, project), false);
  const snapshots = new Set<string>();
  const objects = new Set<string>();
  // What an undo or an apply is acting on, or has just acted on, is never dropped.
  const targets = [runs[0]?.target, ...liveLeases(stateDir).map(({ target }) => target)];
  let extraBytes = 0;
  for (const [at, run] of runs.entries()) {
    for (const id of snapshots.has(run.snapshot) ? [] : objectsNeededBy(store, run)) {
      if (at > 0 && !objects.has(id)) extraBytes += sizeOf(id);
      objects.add(id);
    }
    snapshots.add(run.snapshot);
    const isOld =
      spareCopies.includes(run) ||
      at >= kept.records ||
      snapshots.size > kept.snapshots ||
      (at > 1 && extraBytes > kept.extraBytes);
    if (!isOld || targets.includes(run.id) || isGoing(stateDir, run)) continue;
    if (!(await holdsUnappliedWork(stateDir, run))) forget(stateDir, run);
  }
  collect(stateDir, projectFolder(stateDir, project));
}

function isGoing(stateDir: string, run: Pick<RunRecord, "id">): boolean {
  return liveLeases(stateDir).some(({ id }) => id === run.id);
}

function forget(stateDir: string, run: RunRecord): void {
  rmSync(recordFile(stateDir, run), { force: true });
  removeFolder(copyFolder(stateDir, run));
}
