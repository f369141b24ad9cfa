import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRunning, type Owner, thisProcess } from "../common/owner.ts";
import type { Builder } from "./build.ts";
import { removeStages } from "./stages.ts";

/** What lasts as long as one build. */
export interface Scratch {
  /** For its downloads. */
  folder: string;
  signal: AbortSignal;
}

/** Runs `work` with a folder and a signal that both end with it. */
export async function withScratch<Result>(
  { scratchDir }: Builder,
  work: (scratch: Scratch) => Promise<Result>,
): Promise<Result> {
  mkdirSync(scratchDir, { recursive: true, mode: 0o700 });
  const { pid, since } = thisProcess();
  const folder = mkdtempSync(join(scratchDir, `${pid}.${since}-`));
  const scope = new AbortController();
  try {
    return await work({ folder, signal: scope.signal });
  } finally {
    scope.abort();
    remove(folder);
  }
}

/** Removes the stages and downloads of builds that were killed. */
export async function clearKilledBuilds({ engine, scratchDir }: Builder): Promise<void> {
  try {
    const names = existsSync(scratchDir) ? readdirSync(scratchDir) : [];
    const dead = names.filter((name) => !isRunning(ownerOf(name)));
    const isClear = dead.length === 0 || (await removeStages(engine));
    for (const name of dead) {
      remove(join(scratchDir, name));
      // The empty folder makes the next command try again.
      if (!isClear) mkdirSync(join(scratchDir, name));
    }
  } catch {
    // The state folder is read-only, or the build's npm is still writing.
  }
}

/** A build's folder is named `PID.START-RANDOM`. */
function ownerOf(folderName: string): Owner {
  const [pid, since = ""] = folderName.replace(/-.*/, "").split(".");
  return { pid: Number(pid), since };
}

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
