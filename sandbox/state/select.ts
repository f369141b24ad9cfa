import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError, usageError } from "../../common/errors.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { closest, oneLine } from "../../common/text.ts";
import { isWithin, realPath } from "../../workspace/fs/paths.ts";
import { isUp, listRecords, readRecord, type SandboxRecord } from "./record.ts";

/**
 * The sandbox that a command means. By name: the one that is up, or else this folder's, or else the
 * latest. With no name: the one that is up for this folder, or else this folder's latest.
 */
export function selectSandbox(
  state: StateFolder,
  name?: string,
  cwd: string = process.cwd(),
): SandboxRecord {
  if (name !== undefined) {
    const named = listRecords(state, name.toLowerCase());
    const chosen = named.find(isUp) ?? inFolder(named, cwd)[0] ?? named[0];
    if (!chosen) throw unknownSandbox(state, name);
    return chosen;
  }
  const here = inFolder(currentRecords(state), cwd);
  const up = here.filter(isUp);
  if (up.length > 1) {
    const names = up.map((record) => record.name).join(", ");
    throw usageError("Several sandboxes are running here.", `Name one: ${names}`);
  }
  const chosen = up[0] ?? here[0];
  if (chosen) return chosen;
  throw new SandboxError("This folder has no sandbox.", { fix: "Name one from: sandbox list" });
}

/** The same, once it has started. It must not have ended. */
export async function selectRunning(state: StateFolder, name?: string): Promise<SandboxRecord> {
  const record = await waitWhile(state, selectSandbox(state, name), ["starting", "stopping"]);
  if (isUp(record)) return record;
  const fate = record.state === "died" ? "died" : "has stopped";
  throw new SandboxError(`${record.name} is not running: it ${fate}.`, {
    fix: `See how it ended with: sandbox status ${record.name}`,
  });
}

/** The runs whose project is this folder, or holds it. */
export function inFolder<Run extends { project: string }>(runs: Run[], cwd: string): Run[] {
  const folder = realPath(cwd);
  return runs.filter(({ project }) => isWithin(project, folder));
}

/** For each name in each project, the sandbox that is up or else the latest. Newest first. */
export function currentRecords(state: StateFolder): SandboxRecord[] {
  const current = new Map<string, SandboxRecord>();
  for (const record of listRecords(state)) {
    const key = nameInProject(record);
    if (!current.has(key) || isUp(record)) current.set(key, record);
  }
  return [...current.values()];
}

/** A later run takes the place of an earlier one only if this is the same for both. */
export function nameInProject({ name, project }: SandboxRecord): string {
  return `${name} ${project}`;
}

/** Waits until a sandbox is in none of these states, and gives its record then. */
export async function waitWhile(
  state: StateFolder,
  record: SandboxRecord,
  states: readonly SandboxRecord["state"][],
): Promise<SandboxRecord> {
  for (;;) {
    const latest = readRecord(state, record) ?? { ...record, state: "stopped" };
    if (!states.includes(latest.state)) return latest;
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
