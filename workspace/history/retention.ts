import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { inspect } from "../fs/paths.ts";
import { awayFile, dropLegacyRun } from "../legacy/records.ts";
import { dropCheckouts, openCheckouts } from "../state/checkouts.ts";
import { namesIn, removeFolder } from "../state/folders.ts";
import { Journal } from "./journal.ts";
import { isGoing, listRuns, type RunRecord, recordFolder, saveRecord } from "./records.ts";
import { unappliedWork, withJournal } from "./work.ts";

const debug = debugLog("workspace");

/** For each project: how many records, and how much data beyond that of the two latest. */
const KEPT = { records: 40, extraBytes: 2 * 2 ** 30 };

/** Whether dropping a run would lose work that only it has. When that cannot be told, it would. */
export async function holdsUnappliedWork(stateDir: string, run: RunRecord): Promise<boolean> {
  const { legacy } = run;
  if (run.kind !== "run") return false;
  if (openCheckouts(stateDir).some(({ record }) => record.use.id === run.id)) return true;
  if (legacy && inspect(awayFile(stateDir, legacy))) return true;
  if (legacy && (!legacy.copy || legacy.copy.applied)) return false;
  const holds = await withJournal(stateDir, run, async (journal) => {
    const { held, heldGit } = unappliedWork(stateDir, run, journal.read());
    return heldGit.length > 0 || held.some(({ kind }) => kind !== "refused");
  }).catch(debug.dropped(`read the work of ${run.name}`));
  return holds ?? true;
}

/**
 * Drops one run's record and versions. It refuses one that is going, and unapplied work unless
 * forced.
 */
export async function dropRun(stateDir: string, run: RunRecord, force = false): Promise<void> {
  if (isGoing(run)) {
    throw new SandboxError(`${run.name} is still running.`, { fix: `sandbox stop ${run.name}` });
  }
  if (!force && (await holdsUnappliedWork(stateDir, run))) {
    throw new SandboxError(`${run.name} holds work that was never applied.`, {
      fix: `Keep it with: sandbox apply ${run.name}. To lose it, add --force`,
    });
  }
  forget(stateDir, run);
}

export interface PruneRunsOptions {
  /** Only runs that started before this time, in milliseconds since 1970. Unset: all. */
  before?: number;
  /** Drop unapplied work too. */
  force?: boolean;
  dryRun?: boolean;
}

/** Drops the stored runs of all projects. `kept` are those spared for their unapplied work. */
export async function pruneRuns(
  stateDir: string,
  { before = Number.POSITIVE_INFINITY, force, dryRun }: PruneRunsOptions = {},
): Promise<{ dropped: RunRecord[]; kept: RunRecord[] }> {
  const dropped: RunRecord[] = [];
  const kept: RunRecord[] = [];
  for (const run of listRuns(stateDir)) {
    if (run.started >= before || isGoing(run)) continue;
    if (!force && (await holdsUnappliedWork(stateDir, run))) kept.push(run);
    else dropped.push(run);
  }
  for (const run of dryRun ? [] : dropped) forget(stateDir, run);
  return { dropped, kept };
}

/** Marks a record as ended, and keeps its project's history within bounds. */
export async function endRecord(stateDir: string, record: RunRecord): Promise<void> {
  const { versions } = new Journal(recordFolder(stateDir, record));
  const sizes = namesIn(versions.folder).map((id) => inspect(versions.pathOf(id))?.size ?? 0);
  record.bytes = sizes.reduce((sum, size) => sum + size, 0);
  record.ended = Date.now();
  saveRecord(stateDir, record);
  await trimRuns(stateDir, record.project);
}

/** Drops a project's oldest runs. What an undo or an apply has just acted on is never dropped. */
export async function trimRuns(stateDir: string, project: string, kept = KEPT): Promise<void> {
  const runs = listRuns(stateDir, project);
  const targets = runs.filter((run, at) => at === 0 || isGoing(run)).map(({ target }) => target);
  let extraBytes = 0;
  for (const [at, run] of runs.entries()) {
    if (at < 2) continue;
    extraBytes += run.bytes ?? 0;
    const isOld = at >= kept.records || extraBytes > kept.extraBytes;
    // Telling whether an old release's copy holds work means reading all of it.
    if (!isOld || targets.includes(run.id) || isGoing(run) || run.legacy?.copy) continue;
    if (!(await holdsUnappliedWork(stateDir, run))) forget(stateDir, run);
  }
}

function forget(stateDir: string, run: RunRecord): void {
  if (run.legacy) dropLegacyRun(stateDir, run.legacy);
  else removeFolder(recordFolder(stateDir, run));
  if (openCheckouts(stateDir).some(({ record }) => record.use.id === run.id)) {
    dropCheckouts(stateDir, ({ record }) => record.isOpen && record.use.id === run.id);
  }
}
