import { SandboxError, usageError } from "../../common/errors.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { Context } from "../../config/context.ts";
import { listRuns, type RunRecord } from "../../workspace/state/records.ts";
import { dropRun, holdsUnappliedWork } from "../../workspace/state/retention.ts";
import { reclaimSandboxes, strandedSandboxes } from "../backends/openshell/reclaim.ts";
import { stopSandbox } from "../control/stop.ts";
import { cleanUpDeadRuns } from "./clean-up.ts";
import { dropRecord, isUp, listRecords } from "./record.ts";
import { inFolder, unknownSandbox } from "./select.ts";

export interface RemoveOptions {
  /** Stop it if it is running, and drop work that was never applied. */
  force: boolean;
  cwd: string;
  notify(line: string): void;
}

/** Forgets the runs with this name in one project: their records, logs and snapshots. */
export async function removeSandbox(
  context: Context,
  name: string,
  { force, cwd, notify }: RemoveOptions,
): Promise<void> {
  const { state } = context.paths;
  const project = chooseProject(state, name, cwd);
  const isMeant = (run: { project: string }): boolean => run.project === project;

  const running = listRecords(state, name).filter(isMeant).find(isUp);
  if (running && !force) {
    throw new SandboxError(`${name} is running.`, { fix: `Stop it first: sandbox stop ${name}` });
  }
  if (running) await stopSandbox(state, running, true);

  // A sandbox that is left on a gateway may be that of a namesake in another project.
  const namesakes = listRecords(state, name);
  const isStranded =
    strandedSandboxes(state).some((stranded) => stranded.name === name) &&
    namesakes.slice(0, 1).every(isMeant);
  if (project === undefined && !isStranded) throw unknownSandbox(state, name);
  if (isStranded) (await reclaimSandboxes(context, { name, force })).forEach(notify);
  (await cleanUpDeadRuns(context, true)).forEach(notify);

  const snapshots = snapshotsNamed(state, name).filter(isMeant);
  // Try those first that would be refused, so that a refusal removes nothing.
  for (const run of force ? [] : snapshots) {
    if (await holdsUnappliedWork(state.root, run)) await dropRun(state.root, run, false);
  }
  for (const run of snapshots) await dropRun(state.root, run, force);
  for (const record of listRecords(state, name).filter(isMeant)) {
    if (!isUp(record)) dropRecord(state, record);
  }
}

/** This folder's project if it has a run with the name, or else the only project that has. */
function chooseProject(state: StateFolder, name: string, cwd: string): string | undefined {
  const runs = [...listRecords(state, name), ...snapshotsNamed(state, name)];
  const [nearest] = inFolder(runs, cwd).sort((a, b) => b.project.length - a.project.length);
  if (nearest) return nearest.project;
  const projects = [...new Set(runs.map(({ project }) => project))];
  if (projects.length <= 1) return projects[0];
  throw usageError(
    `Several projects have a run named ${name}: ${projects.join(", ")}`,
    "Run this in the project's folder. For one that is gone, use: sandbox prune",
  );
}

function snapshotsNamed(state: StateFolder, name: string): RunRecord[] {
  return listRuns(state.root).filter((run) => run.name === name && run.kind === "run");
}
