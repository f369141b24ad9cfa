import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { debugLog } from "./debug.ts";
import { codeOf } from "./errors.ts";

const debug = debugLog("owner");

/** The process that is in charge of a run, a build or a lease. */
export interface Owner {
  pid: number;
  /** When it started, which tells it from a later process with its pid. Empty: not recorded. */
  since: string;
}

let self: Owner | undefined;

export function thisProcess(): Owner {
  self ??= { pid: process.pid, since: startTimeOf(process.pid) ?? "" };
  return self;
}

/** Whether that very process is still running. With no start time, any that has its pid counts. */
export function isRunning({ pid, since }: Owner, platform = process.platform): boolean {
  const started = startTimeOf(pid, platform);
  return started !== undefined && (since === "" || started === since);
}

/** Signals that very process, and says whether it did. One that cannot be identified is spared. */
export function signalOwner(
  owner: Owner,
  signal: NodeJS.Signals,
  platform = process.platform,
): boolean {
  if (owner.since === "" || !isRunning(owner, platform)) return false;
  try {
    return process.kill(owner.pid, signal);
  } catch (error) {
    debug.dropped(`signal process ${owner.pid}`)(error);
    return false;
  }
}

/** When a process started, as one word in the system's own unit. `undefined`: it has ended. */
export function startTimeOf(pid: number, platform = process.platform): string | undefined {
  if (!(pid > 0)) return undefined;
  return platform === "linux" ? startTimeFromProc(pid) : startTimeFromPs(pid);
}

function startTimeFromProc(pid: number): string | undefined {
  try {
    // The program's name, in brackets, may itself hold spaces and brackets.
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
    return fields[0] === "Z" ? undefined : fields[19];
  } catch (error) {
    if (codeOf(error) !== "ENOENT") debug.dropped(`look at process ${pid}`)(error);
    return undefined;
  }
}

function startTimeFromPs(pid: number): string | undefined {
  const { stdout } = spawnSync("/bin/ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], {
    env: { LC_ALL: "C", TZ: "UTC" },
    encoding: "utf8",
  });
  const [state = "", ...date] = (stdout ?? "").trim().split(/\s+/);
  if (state === "" || state.startsWith("Z")) return undefined;
  return String(Date.parse(`${date.join(" ")} UTC`) / 1000);
}
