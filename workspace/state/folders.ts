import { createHash } from "node:crypto";
import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { StateFolder } from "../../common/state-folder.ts";
import { grant, inspect, native } from "../fs/paths.ts";
import { list } from "../fs/scan.ts";

/** Where the snapshots, copies and run records of one project are kept. */
export function projectFolder(stateDir: string, project: string): string {
  return join(
    projectsFolder(stateDir),
    createHash("sha256").update(project).digest("hex").slice(0, 16),
  );
}

export function projectsFolder(stateDir: string): string {
  return join(new StateFolder(stateDir).workspaces, "projects");
}

export function namesIn(folder: string): string[] {
  return list(folder)?.names.sort() ?? [];
}

/** Removes one of our own folders, even where an agent or a tool has made parts of it read-only. */
export function removeFolder(folder: string): void {
  if (!inspect(folder)?.isDirectory()) {
    rmSync(native(folder), { force: true });
    return;
  }
  grant(folder, 0o700);
  for (const name of namesIn(folder)) removeFolder(join(folder, name));
  rmdirSync(native(folder));
}
