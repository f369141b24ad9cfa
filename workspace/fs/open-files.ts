import { spawnSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import { inspect, native } from "./paths.ts";

const debug = debugLog("workspace");

/** The files that programs keep open and add to. Looking for writers is too slow for all. */
const DATABASE_OR_LOG = /\.(db3?|sqlite3?|duckdb|mdb|aof|log|out|err|jsonl|ndjson|csv|tsv)$/i;
const COMPANION = /(-wal|-shm|-journal|\.wal)$/;
const SQLITE_HEADER = "SQLite format 3\0";
/** One look at all processes serves the writes that follow this closely. */
const FRESH_MS = 20;

let lastLook: { files: Set<string>; time: number } | undefined;

/**
 * Whether a program here is writing to this database or log. If such a file were replaced, the
 * program would go on writing to the old one, and all of that would be lost.
 */
export function isBeingWritten(path: string): boolean {
  const main = path.replace(COMPANION, "");
  if (!DATABASE_OR_LOG.test(main) && !isSqlite(main)) return false;
  if (process.platform !== "linux") return isOpenByLsof(main);
  if (!lastLook || performance.now() - lastLook.time > FRESH_MS) {
    lastLook = { files: filesOpenForWriting(), time: performance.now() };
  }
  return lastLook.files.has(main);
}

/**
 * Tells a database by its first bytes. Its size is a whole number of pages, so few other files are
 * opened for that.
 */
function isSqlite(path: string): boolean {
  const stats = inspect(path);
  if (!stats?.isFile() || stats.size === 0 || stats.size % 512 !== 0) return false;
  const header = Buffer.alloc(SQLITE_HEADER.length);
  const file = openSync(native(path), "r");
  try {
    readSync(file, header);
  } finally {
    closeSync(file);
  }
  return header.toString("latin1") === SQLITE_HEADER;
}

function filesOpenForWriting(): Set<string> {
  const files = new Set<string>();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const handle of handlesOf(pid)) {
      const target = targetOf(handle);
      // The mode of such a link tells how the file was opened.
      if (target?.startsWith("/") && (inspect(handle)?.mode ?? 0) & 0o200) files.add(target);
    }
  }
  return files;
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
