import { rmSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { Context } from "../../config/context.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { removeOrphans } from "../../runtime/docker/orphans.ts";
import { inspect } from "../../workspace/fs/paths.ts";
import { recover } from "../../workspace/shield/repair.ts";
import { socketOf } from "../control/address.ts";
import { hostLogPath } from "./output-log.ts";
import {
  dropRecord,
  isUp,
  listRecords,
  listRunKeys,
  readRecord,
  saveSandboxRecord,
} from "./record.ts";
import { nameInProject } from "./select.ts";

const debug = debugLog("clean-up");

/** How many ended foreground runs are remembered. One with logs stays until its name is reused. */
const REMEMBERED_RUNS = 20;
/** How long a folder may be without a record. A background host may first build an image. */
const GRACE_MS = { foreground: 60_000, background: 86_400_000 };

/**
 * Removes what host processes left when they died, forgets old runs, and returns notices.
 * With `thorough` it asks the engine for leftovers even if no run is known to have died.
 */
export async function cleanUpDeadRuns(context: Context, thorough = false): Promise<string[]> {
  const { state } = context.paths;
  const dead = listRecords(state).filter((record) => record.state === "died" && !record.ended);
  const needsEngine = thorough || dead.some(({ runtime }) => runtime === "docker");
  const isEngineClean = !needsEngine || (await removeLeftContainers(context.env));
  try {
    for (const record of dead) {
      rmSync(socketOf(state.run(record)), { force: true });
      // With the engine down, the record stays as it is, so that the next command tries again.
      if (isEngineClean) saveSandboxRecord(state, { ...record, ended: new Date().toISOString() });
    }
    forgetOldRuns(state);
  } catch (error) {
    // A state folder that is read-only or full can still be listed.
    debug.dropped("tidy the records")(error);
  }
  return thorough || dead.length > 0 ? recover(state.root) : [];
}

/** Says whether the engine could be asked. */
async function removeLeftContainers(env: Env): Promise<boolean> {
  try {
    await removeOrphans(await findEngine(env));
    return true;
  } catch (error) {
    debug.dropped("remove left containers")(error);
    return false;
  }
}

function forgetOldRuns(state: StateFolder): void {
  const namesInUse = new Set<string>();
  let remembered = 0;
  for (const run of listRunKeys(state)) {
    const record = readRecord(state, run);
    if (!record) {
      if (isAbandoned(state.run(run))) dropRecord(state, run);
      continue;
    }
    const isSuperseded = namesInUse.has(nameInProject(record));
    if (record.state !== "starting") namesInUse.add(nameInProject(record));
    if (isUp(record) || !record.ended) continue;
    if (isSuperseded) dropRecord(state, record);
    else if (!record.background && ++remembered > REMEMBERED_RUNS) dropRecord(state, record);
  }
}

/** Whether a folder with no readable record is neither served nor about to be. */
function isAbandoned(folder: string): boolean {
  if (inspect(socketOf(folder))) return false;
  const graceMs = inspect(hostLogPath(folder)) ? GRACE_MS.background : GRACE_MS.foreground;
  return Date.now() - (inspect(folder)?.mtimeMs ?? 0) > graceMs;
}
