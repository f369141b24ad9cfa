import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError, usageError } from "../../common/errors.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { closest, oneLine } from "../../common/text.ts";
import { isWithin, realPath } from "../../workspace/fs/paths.ts";
import { isUp, readRecord, readRecords, type SandboxRecord } from "./record.ts";

/** The sandbox with this name. With none: the one that is up for this folder, or else its latest. */
export function selectSandbox(
  state: StateFolder,
  name?: string,
  cwd: string = process.cwd(),
): SandboxRecord {
  const all = currentRecords(state);
  if (name !== undefined) {
    const named = all.find((record) => record.name === name.toLowerCase());
    if (!named) throw unknownSandbox(state, name);
    return named;
  }
  const here = all.filter(({ project }) => isWithin(project, realPath(cwd)));
  const up = here.filter(isUp);
  if (up.length > 1) {
    throw usageError(
      "Several sandboxes are running here.",
      `Name one: ${up.map((one) => one.name).join(", ")}`,
    );
  }
  const chosen = up[0] ?? here[0];
  if (!chosen)
    throw new SandboxError("This folder has no sandbox.", { fix: "Name one from: sandbox list" });
  return chosen;
}

/** The same, once it has started. It must not have ended. */
export async function selectRunning(state: StateFolder, name?: string): Promise<SandboxRecord> {
  const record = await leaving(state, selectSandbox(state, name), ["starting", "stopping"]);
  if (isUp(record)) return record;
  throw new SandboxError(
    `${record.name} is not running: it ${record.state === "died" ? "died" : "has stopped"}.`,
    {
      fix: `See how it ended with: sandbox status ${record.name}`,
    },
  );
}

/** For each name the sandbox that is up, or else the latest. Newest first. */
export function currentRecords(state: StateFolder): SandboxRecord[] {
  const byName = new Map<string, SandboxRecord>();
  for (const record of readRecords(state)) {
    if (!byName.has(record.name) || isUp(record)) byName.set(record.name, record);
  }
  return [...byName.values()];
}

/** Waits until a sandbox is in none of these states, and gives its record then. */
export async function leaving(
  state: StateFolder,
  record: SandboxRecord,
  states: readonly SandboxRecord["state"][],
): Promise<SandboxRecord> {
  for (;;) {
    const now = readRecord(state, record) ?? { ...record, state: "stopped" };
    if (!states.includes(now.state)) return now;
    await sleep(20);
  }
}

export function unknownSandbox(state: StateFolder, name: string): SandboxError {
  const names = currentRecords(state).map((record) => record.name);
  const guess = closest(name, names);
  return new SandboxError(`There is no sandbox named "${oneLine(name, 40)}".`, {
    fix: guess ? `Did you mean ${guess}?` : "See them with: sandbox list --all",
  });
}
