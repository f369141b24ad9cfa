import { spawnSync } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import { inspect } from "./paths.ts";

const debug = debugLog("workspace");

const DATABASE_OR_LOG = /\.(db3?|sqlite3?|duckdb|log)(-wal|-shm|-journal|\.wal)?$/i;

/**
 * Whether a program here is writing to this database or log. If such a file were replaced, the
 * program would go on writing to the old one, and all of that would be lost.
 */
export function isBeingWritten(path: string): boolean {
  const companion = DATABASE_OR_LOG.exec(path);
  if (!companion) return false;
  const main = path.slice(0, path.length - (companion[2]?.length ?? 0));
  return process.platform === "linux" ? isOpenInProc(main) : isOpenByLsof(main);
}

function isOpenInProc(path: string): boolean {
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const handle of handlesOf(pid)) {
      // The mode of such a link tells how the file was opened.
      if (targetOf(handle) === path && (inspect(handle)?.mode ?? 0) & 0o200) return true;
    }
  }
  return false;
}

function handlesOf(pid: string): string[] {
  try {
    return readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
  } catch (error) {
    debug.dropped(`list the files of process ${pid}`)(error);
    return [];
  }
}

function targetOf(handle: string): string | undefined {
  try {
    return readlinkSync(handle);
  } catch (error) {
    return debug.dropped(`read ${handle}`)(error);
  }
}

function isOpenByLsof(path: string): boolean {
  const { stdout } = spawnSync("/usr/sbin/lsof", ["-F", "a", "--", path], { encoding: "utf8" });
  return /^a[wu]$/m.test(stdout ?? "");
}
