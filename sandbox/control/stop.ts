import { setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { signalOwner } from "../../common/owner.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { readRecord, type SandboxRecord } from "../state/record.ts";
import { waitWhile } from "../state/select.ts";
import { withControl } from "./client.ts";

const debug = debugLog("control");

const ANSWER_MS = 5000;
/** Bringing back the work of a remote sandbox takes as long as it takes, unless it is forced. */
const FORCED_END_MS = 60_000;
const NOT_STOPPING: readonly SandboxRecord["state"][] = ["starting", "running", "idle"];

/** Has a sandbox's host process end it, and waits. With `force`, one that hangs is killed. */
export async function stopSandbox(
  state: StateFolder,
  record: SandboxRecord,
  force = false,
): Promise<SandboxRecord> {
  if (!(await askToStop(state, record))) {
    const problem = `The process that serves ${record.name} does not answer.`;
    if (!force) {
      throw new SandboxError(problem, { fix: `Kill it with: sandbox stop --force ${record.name}` });
    }
    if (!signalOwner(record, "SIGKILL") && isUnasked(state, record)) {
      const fix = `If process ${record.pid} is still that one, end it yourself.`;
      throw new SandboxError(problem, { fix });
    }
  }
  const killer = force ? setTimeout(signalOwner, FORCED_END_MS, record, "SIGKILL") : undefined;
  try {
    return await waitWhile(state, record, [...NOT_STOPPING, "stopping"]);
  } finally {
    clearTimeout(killer);
  }
}

/** Says whether the sandbox is now on its way out. One that is starting may have no socket yet. */
async function askToStop(state: StateFolder, record: SandboxRecord): Promise<boolean> {
  const deadline = Date.now() + ANSWER_MS;
  while (isUnasked(state, record)) {
    if (Date.now() > deadline) return false;
    try {
      await withControl(state, record, ({ call }) => call("/stop"), ANSWER_MS);
      return true;
    } catch (error) {
      debug.dropped(`ask ${record.name} to stop`)(error);
    }
    await sleep(50);
  }
  return true;
}

function isUnasked(state: StateFolder, record: SandboxRecord): boolean {
  return NOT_STOPPING.includes(readRecord(state, record)?.state ?? "stopped");
}
