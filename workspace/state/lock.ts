import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { codeOf } from "../../common/errors.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import { namesIn } from "./folders.ts";

const debug = debugLog("workspace");

const FREE = "free";

/**
 * Takes a folder for this process, and returns the way to give it up. `undefined`: a live process
 * has it. Each holder makes the next of the links `lock.1`, `lock.2` and so on. Only one process
 * can make a given link, so two that find a dead holder at the same moment cannot both take over.
 */
export function tryLock(folder: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const last = lastNumber(folder);
  if (isHeld(folder, last)) return undefined;
  const { pid, since } = thisProcess();
  if (!makeLink(folder, last + 1, `${pid}:${since}`) || lastNumber(folder) !== last + 1) {
    return undefined;
  }
  return () => {
    try {
      makeLink(folder, last + 2, FREE);
    } catch (error) {
      // The folder was removed, or the disk is full. The lock ends with this process in any case.
      debug.dropped(`unlock ${folder}`)(error);
    }
  };
}

export function isLocked(folder: string): boolean {
  return isHeld(folder, lastNumber(folder));
}

function isHeld(folder: string, number: number): boolean {
  if (number === 0) return false;
  try {
    const [pid, since = ""] = readlinkSync(join(folder, `lock.${number}`)).split(":");
    return pid !== FREE && isRunning({ pid: Number(pid), since });
  } catch (error) {
    // A later holder has just removed it.
    return codeOf(error) === "ENOENT";
  }
}

function lastNumber(folder: string): number {
  return Math.max(
    0,
    ...namesIn(folder).map((name) => Number(/^lock\.(\d+)$/.exec(name)?.[1] ?? 0)),
  );
}

function makeLink(folder: string, number: number, holder: string): boolean {
  try {
    symlinkSync(holder, join(folder, `lock.${number}`));
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
  rmSync(join(folder, `lock.${number - 1}`), { force: true });
  return true;
}
