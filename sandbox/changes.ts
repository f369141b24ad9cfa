import { basename, resolve } from "node:path";
import { SandboxError } from "../common/errors.ts";
import type { StateFolder } from "../common/state-folder.ts";
import { closest, oneLine } from "../common/text.ts";
import { foldersBetween, realPath } from "../workspace/fs/paths.ts";
import { type Review, review } from "../workspace/review/review.ts";
import { recover } from "../workspace/shield/repair.ts";
import { projectFolder } from "../workspace/state/folders.ts";
import { listRuns, type RunRecord, readRecords } from "../workspace/state/records.ts";
import { type Undone, undoChanges } from "../workspace/undo.ts";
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

/** What has changed since a run began. */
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

export async function describeChanges(state: StateFolder, choice: RunChoice): Promise<RunChanges> {
  const run = await selectRun(state, choice, ({ kind }) => kind === "run");
  const { name, project } = run;
  return { name, project, copy: Boolean(run.copy), ...(await review(state.root, run)) };
}

/** What `undo` acts on. A killed undo is finished, and a run on a copy stands for its apply. */
export async function selectUndoTarget(state: StateFolder, choice: RunChoice): Promise<RunRecord> {
  const selected = await selectRun(state, choice, () => true);
  const runs = listRuns(state.root, selected.project);
  const wasKilled = selected.kind === "undo" && selected.ended === undefined;
  if (wasKilled && choice.name === undefined) {
    return runs.find(({ id }) => id === selected.target) ?? selected;
  }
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

/**
 * The record that a command means: the newest with that name, this folder's first, or with no name
 * the newest that `fits` in this folder or the nearest one above it. Killed runs are tidied first.
 */
export async function selectRun(
  state: StateFolder,
  { name, cwd, notify }: RunChoice,
  fits: (run: RunRecord) => boolean,
): Promise<RunRecord> {
  for (const notice of await recover(state.root)) notify(notice);
  const here = realPath(resolve(cwd));
  const stored =
    [here, ...foldersBetween("/", here).reverse()]
      .map((folder) => readRecords(projectFolder(state.root, folder)).reverse())
      .find((found) => found.length > 0) ?? [];
  if (name !== undefined) return named(state, stored, name.toLowerCase());

  // Passing over a damaged or missing record would act on an older run than the user means.
  const latest = stored.find(({ record }) => !record || fits(record)) ?? stored[0];
  if (latest && !latest.record) {
    throw new SandboxError(
      `The record of run ${basename(latest.file, ".json")} is damaged: ${latest.file}`,
      {
        fix: "Name an earlier run, or remove that file.",
      },
    );
  }
  if (!latest?.record?.copy)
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
  if (!last?.flags["--no-snapshot"] || Date.parse(last.started) <= (earlier?.started ?? 0)) return;
  throw new SandboxError(`The latest run here, ${last.name}, took no snapshot.`, {
    fix: earlier && `To go by the one before it, give its name: ${earlier.name}`,
  });
}
