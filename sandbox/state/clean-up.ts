import { rmSync } from "node:fs";
import type { StateFolder } from "../../common/state-folder.ts";
import type { Context } from "../../config/context.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { removeOrphans } from "../../runtime/docker/orphans.ts";
import { inspect } from "../../workspace/fs/paths.ts";
import { recover } from "../../workspace/shield/repair.ts";
import { socketOf } from "../control/address.ts";
import {
  dropRecord,
  folderOf,
  isUp,
  listFolders,
  readRecord,
  readRecords,
  saveRecord,
} from "./record.ts";

/** How many ended sandboxes are remembered. One with logs stays until it is removed, or its name is used again. */
const REMEMBERED = 20;
/** A folder with no record that is younger than this may be about to get one. */
const SETTLED_MS = 60_000;

/** Tidies up after host processes that died, and gives notices. With `thorough` it asks the engine in any case. */
export async function sweep(context: Context, thorough = false): Promise<string[]> {
  const { state } = context.paths;
  const unswept = readRecords(state).filter(({ state, ended }) => state === "died" && !ended);
  const needsEngine = thorough || unswept.some(({ runtime }) => runtime === "docker");
  // With the engine down, the next command tries again.
  const isClean =
    !needsEngine ||
    (await findEngine(context.env)
      .then(removeOrphans)
      .catch(() => false)) !== false;
  try {
    for (const record of unswept) {
      rmSync(socketOf(folderOf(state, record)), { force: true });
      if (isClean) saveRecord(state, { ...record, ended: new Date().toISOString() });
    }
    forgetOld(state);
  } catch {
    // A state folder that is read-only or full can still be listed.
  }
  return thorough || unswept.length > 0 ? recover(state.root) : [];
}

function forgetOld(state: StateFolder): void {
  const names = new Set<string>();
  let remembered = 0;
  for (const identity of listFolders(state)) {
    const record = readRecord(state, identity);
    const isSuperseded = names.has(identity.name);
    if (!record) {
      const age = Date.now() - (inspect(folderOf(state, identity))?.mtimeMs ?? 0);
      const mayBeServed = inspect(socketOf(folderOf(state, identity)));
      if (age > SETTLED_MS && !mayBeServed) dropRecord(state, identity);
      continue;
    }
    if (record.state !== "starting") names.add(record.name);
    if (isUp(record) || !record.ended) continue;
    if (isSuperseded || (!record.background && ++remembered > REMEMBERED))
      dropRecord(state, record);
  }
}
