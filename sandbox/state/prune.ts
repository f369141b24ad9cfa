import type { Context } from "../../config/context.ts";
import { dropRun, pruneRuns } from "../../workspace/state/retention.ts";
import { reclaimSandboxes, strandedSandboxes } from "../backends/openshell/reclaim.ts";
import { dropHomes } from "../personal/home.ts";
import { cleanUpDeadRuns } from "./clean-up.ts";
import { dropRecord, isUp, listRecords } from "./record.ts";

export interface SandboxPruneOptions {
  /** Snapshots older than this many days go. */
  olderThan: number;
  /** Remove the agents' homes too. */
  history?: boolean;
  /** Drop work that was never applied, too. */
  force?: boolean;
  dryRun?: boolean;
}

export interface Pruned {
  dryRun: boolean;
  sandboxes: string[];
  snapshots: number;
  homes: number;
  /** The runs that stay because they hold work that was never applied. */
  kept: string[];
}

const DAY_MS = 86_400_000;

/** Forgets stopped sandboxes and old snapshots. It never touches a project. */
export async function pruneSandboxes(
  context: Context,
  { olderThan, history, force, dryRun = false }: SandboxPruneOptions,
  notify: (line: string) => void,
): Promise<Pruned> {
  const { state } = context.paths;
  if (!dryRun) {
    (await reclaimSandboxes(context, { force })).forEach(notify);
    (await cleanUpDeadRuns(context, true)).forEach(notify);
  }
  const before = Date.now() - olderThan * DAY_MS;
  const { kept: unapplied } = await pruneRuns(state.root, { dryRun: true });
  const { dropped } = await pruneRuns(state.root, { before, force, dryRun });
  const youngUnapplied = force ? unapplied.filter(({ started }) => started >= before) : [];
  const kept = force ? [] : namesOf([...unapplied, ...strandedSandboxes(state)]);
  const records = listRecords(state);
  const ended = records.filter((record) => !isUp(record) && !kept.includes(record.name));
  if (!dryRun) {
    for (const run of youngUnapplied) await dropRun(state.root, run, true);
    for (const record of ended) dropRecord(state, record);
  }
  const projectsInUse = records.filter(isUp).map(({ project }) => project);
  return {
    dryRun,
    sandboxes: namesOf(ended),
    snapshots: dropped.length + youngUnapplied.length,
    homes: history ? dropHomes(state, projectsInUse, dryRun) : 0,
    kept,
  };
}

function namesOf(runs: { name: string }[]): string[] {
  return [...new Set(runs.map(({ name }) => name))];
}
