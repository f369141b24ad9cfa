import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../common/errors.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { readRecord, type SandboxRecord } from "../state/record.ts";
import { leaving } from "../state/select.ts";
import { withControl } from "./client.ts";

const ANSWER_MS = 5000;
const FORCED_END_MS = 60_000;
const UNASKED: readonly SandboxRecord["state"][] = ["starting", "running", "idle"];

/** Has a sandbox's host process end it, and waits until it has. With `force`, one that does not react is killed. */
export async function stopSandbox(
  state: StateFolder,
  record: SandboxRecord,
  force = false,
): Promise<SandboxRecord> {
  const deadline = Date.now() + ANSWER_MS;
  const stateNow = (): SandboxRecord["state"] => readRecord(state, record)?.state ?? "stopped";
  for (let now = stateNow(); UNASKED.includes(now); now = stateNow()) {
    if (Date.now() > deadline && !force) {
      throw new SandboxError(`The process that serves ${record.name} does not answer.`, {
        fix: `Kill it with: sandbox stop --force ${record.name}`,
      });
    }
    if (Date.now() > deadline) process.kill(record.pid, "SIGKILL");
    // It has no socket yet.
    else if (now === "starting") process.kill(record.pid, "SIGTERM");
    else if (
      await withControl(state, record, ({ call }) => call("/stop"), ANSWER_MS).then(
        () => true,
        () => false,
      )
    )
      break;
    await sleep(50);
  }
  // Bringing back the work of a remote sandbox takes as long as it takes.
  const impatience = force
    ? setTimeout(() => process.kill(record.pid, "SIGKILL"), FORCED_END_MS)
    : undefined;
  return leaving(state, record, [...UNASKED, "stopping"]).finally(() => clearTimeout(impatience));
}
