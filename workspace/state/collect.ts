import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { codeOf } from "../../common/errors.ts";
import { newRunId } from "../../common/state-folder.ts";
import { inspect } from "../fs/paths.ts";
import { loadSnapshot, objectsOf } from "../snapshot/format.ts";
import { Store } from "../snapshot/store.ts";
import { namesIn, projectFolder, removeFolder } from "./folders.ts";
import { dropLease, liveLeases, newLease, saveLease } from "./lease.ts";
import { type RunRecord, readRecords } from "./records.ts";

const debug = debugLog("workspace");

/** Removes from one project's folder what no record needs. A copy whose record is damaged stays: it may be work. */
export function collect(stateDir: string, folder: string): void {
  // A snapshot that starts from now on waits for this lease. One that has started is seen below.
  const own = newLease("collect", newRunId(), "prune", folder);
  try {
    saveLease(stateDir, own);
  } catch (error) {
    if (codeOf(error) !== "ENOSPC") throw error;
  }
  try {
    const going = liveLeases(stateDir).filter(
      ({ project }) => projectFolder(stateDir, project) === folder,
    );
    const runs = readRecords(folder).flatMap(({ record }) => record ?? []);
    if (going.some((lease) => !runs.some(({ id }) => id === lease.id))) return;
    const store = new Store(folder, false);
    const distinct = new Map(runs.map((run) => [run.snapshot, run]));
    const needed = new Set([...distinct.values()].flatMap((run) => objectsNeededBy(store, run)));
    for (const name of namesIn(store.folder))
      if (!needed.has(name)) rmSync(join(store.folder, name), { force: true });
    // A copy with no record was never finished, so no agent has worked in it.
    for (const id of namesIn(join(folder, "copies"))) {
      if (!inspect(join(folder, "runs", `${id}.json`))) removeFolder(join(folder, "copies", id));
    }
  } finally {
    dropLease(stateDir, own.id);
  }
}

/** Resolves once nothing is being removed from a project's store. */
export async function awaitCollection(stateDir: string, project: string): Promise<void> {
  const folder = projectFolder(stateDir, project);
  while (liveLeases(stateDir).some((lease) => lease.kind === "collect" && lease.project === folder))
    await setTimeout(50);
}

/** None, if its snapshot is damaged. */
export function objectsNeededBy(store: Store, { snapshot }: RunRecord): string[] {
  try {
    return [snapshot, ...objectsOf(loadSnapshot(store, snapshot))];
  } catch (error) {
    debug.dropped(`The snapshot ${snapshot} is damaged`)(error);
    return [];
  }
}
