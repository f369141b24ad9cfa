import { resolve } from "node:path";
import { SandboxError } from "../common/errors.ts";
import type { StateFolder } from "../common/state-folder.ts";
import { closest, oneLine } from "../common/text.ts";
import type { Context } from "../config/context.ts";
import { isInPackageFolder } from "../workspace/fs/packages.ts";
import { foldersBetween, isWithin, realPath } from "../workspace/fs/paths.ts";
import { type Applied, applyHeld } from "../workspace/history/apply.ts";
import { Journal, placeOf } from "../workspace/history/journal.ts";
import {
  listRuns,
  type RunRecord,
  readRecords,
  recordFolder,
} from "../workspace/history/records.ts";
import { holdsUnappliedWork } from "../workspace/history/retention.ts";
import { type Review, review } from "../workspace/history/review.ts";
import { type Undone, undoChanges } from "../workspace/history/undo.ts";
import { unappliedWork } from "../workspace/history/work.ts";
import { abandonedCheckouts } from "../workspace/state/checkouts.ts";
import { projectFolder } from "../workspace/state/folders.ts";
import { reclaimSandboxes } from "./backends/openshell/reclaim.ts";
import { fetchFromCheckout, recoverCheckouts } from "./checkouts.ts";
import { currentRecords } from "./state/select.ts";

type Stored = ReturnType<typeof readRecords>;

/** Which stored run a command means. */
export interface RunChoice {
  /** Its name or id. Default: the latest in `cwd`. */
  name?: string;
  cwd: string;
  /** Hears what was tidied up after runs that were killed. */
  notify(line: string): void;
}

/** What the agent changed in a run. */
export interface RunChanges extends Review {
  name: string;
  project: string;
  /** The run worked on a copy. */
  copy: boolean;
}

export interface UndoResult extends Omit<Undone, "record"> {
  name: string;
  project: string;
  /** The name under which this undo can itself be undone. Null: nothing was changed. */
  undoneBy: string | null;
}

export interface ApplyResult extends Omit<Applied, "record"> {
  name: string;
  project: string;
  /** False: conflicts stopped it. */
  applied: boolean;
  undoneBy: string | null;
  /** The names of other runs here that still hold work. */
  others: string[];
}

export async function describeChanges(context: Context, choice: RunChoice): Promise<RunChanges> {
  const { state } = context.paths;
  const run = await selectRun(context, choice, ({ kind }) => kind === "run");
  const { name, project } = run;
  return { name, project, copy: Boolean(run.copy), ...(await review(state.root, run)) };
}

/** What `undo` acts on. A killed undo is finished, and a run on a copy stands for its apply. */
export async function selectUndoTarget(context: Context, choice: RunChoice): Promise<RunRecord> {
  const { state } = context.paths;
  const selected = await selectRun(context, choice, () => true);
  const runs = listRuns(state.root, selected.project);
  const wasKilled = selected.kind === "undo" && selected.ended === undefined;
  if (wasKilled && choice.name === undefined) {
    return runs.find(({ id }) => id === selected.target) ?? selected;
  }
  if (!selected.copy) return selected;
  return runs.find(({ kind, target }) => kind === "apply" && target === selected.id) ?? selected;
}

export async function undoRun(
  state: StateFolder,
  target: RunRecord,
  dryRun = false,
): Promise<UndoResult> {
  const { record, ...undone } = await undoChanges(state.root, target, dryRun);
  return { name: target.name, project: target.project, undoneBy: record?.name ?? null, ...undone };
}

/** Brings out what a run holds. With no name, that is the latest run here. */
export async function applyRun(
  context: Context,
  choice: RunChoice,
  options: { force?: boolean; paths: readonly string[] },
): Promise<ApplyResult> {
  const stateDir = context.paths.state.root;
  const run = await selectRun(context, choice, ({ kind }) => kind === "run", { forApply: true });
  const here = realPath(resolve(choice.cwd));
  const paths = options.paths.map((path) =>
    resolve(isWithin(run.project, here) ? here : run.project, path),
  );
  const findHeld = (path: string): boolean => {
    const { held } = unappliedWork(stateDir, run, new Journal(recordFolder(stateDir, run)).read());
    return run.legacy !== undefined || held.some((line) => isWithin(path, resolve(placeOf(line))));
  };
  const missing = paths.filter((path) => !findHeld(path));
  if (missing.length > 0) await fetchFromCheckout(context, run, missing.filter(isInPackageFolder));
  const unknown = missing.find((path) => !findHeld(path));
  if (unknown) {
    throw new SandboxError(`${run.name} holds nothing at ${unknown}`, {
      fix: `See what it holds: sandbox diff --stat ${run.name}`,
    });
  }

  const { record, ...result } = await applyHeld(stateDir, run, { force: options.force, paths });
  const others: string[] = [];
  for (const other of record ? [] : listRuns(stateDir, run.project)) {
    if (other.id !== run.id && (await holdsUnappliedWork(stateDir, other))) others.push(other.name);
  }
  const applied = Boolean(options.force) || result.conflicts.length === 0;
  return {
    name: run.name,
    project: run.project,
    applied,
    undoneBy: record?.name ?? null,
    ...result,
    others,
  };
}

/**
 * The record that a command means: the newest with that name, this folder's first, or with no name
 * the newest that `fits` in this folder or the nearest one above it. Killed runs are tidied first.
 */
export async function selectRun(
  context: Context,
  { name, cwd, notify }: RunChoice,
  fits: (run: RunRecord) => boolean,
  { forApply = false } = {},
): Promise<RunRecord> {
  const { state } = context.paths;
  const isOnGateway = abandonedCheckouts(state.root).some(({ record }) => !record.place.isKept);
  if (isOnGateway) (await reclaimSandboxes(context)).forEach(notify);
  (await recoverCheckouts(context)).forEach(notify);
  const here = realPath(resolve(cwd));
  const stored =
    [here, ...foldersBetween("/", here).reverse()]
      .map((folder) => readRecords(projectFolder(state.root, folder)))
      .find((found) => found.length > 0) ?? [];
  if (name !== undefined) return named(state, stored, name.toLowerCase());

  // Passing over a damaged or missing record would act on an older run than the user means.
  const latest = stored.find(({ record }) => !record || fits(record)) ?? stored[0];
  if (latest && !latest.record) {
    throw new SandboxError(`The record of run ${latest.id} is damaged: ${latest.file}`, {
      fix: "Name an earlier run, or remove that file.",
    });
  }
  if (!forApply && !latest?.record?.copy)
    refuseUncovered(state, latest?.record?.project ?? here, latest?.record);
  if (latest?.record) return latest.record;
  throw new SandboxError(`No run is stored for ${here}`, {
    fix: "Go to the project's folder, or give the run's name.",
  });
}

function named(state: StateFolder, stored: Stored, name: string): RunRecord {
  const isMeant = (run?: RunRecord): boolean => run?.name === name || run?.id === name;
  const found =
    stored.find(({ record }) => isMeant(record))?.record ?? listRuns(state.root).find(isMeant);
  if (found) return found;
  const damaged = stored.find(({ record }) => !record);
  const names = listRuns(state.root).map((run) => run.name);
  const guess = closest(name, names);
  const hint = guess ? `Did you mean ${guess}?` : "See them with: sandbox diff --list";
  throw new SandboxError(`No stored run is called ${oneLine(name, 40)}.`, {
    fix: damaged ? `It may be the one whose record is damaged: ${damaged.file}` : hint,
  });
}

function refuseUncovered(state: StateFolder, project: string, earlier?: RunRecord): void {
  const last = currentRecords(state).find((sandbox) => sandbox.project === project);
  const flag = ["--no-snapshot", "--direct"].find((one) => last?.flags[one]);
  if (
    !last ||
    !flag ||
    earlier?.id === last.id ||
    Date.parse(last.started) <= (earlier?.started ?? 0)
  )
    return;
  throw new SandboxError(
    `The latest run here, ${last.name}, had ${flag}, and so kept no old versions.`,
    {
      fix: earlier && `To go by the one before it, give its name: ${earlier.name}`,
    },
  );
}
