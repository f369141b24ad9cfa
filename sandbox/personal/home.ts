import { lchownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { INSIDE } from "../../common/inside.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { BoxSpec, Mount } from "../../runtime/types.ts";
import { realPath } from "../../workspace/fs/paths.ts";
import {
  namesIn,
  projectFolder,
  projectsFolder,
  removeFolder,
} from "../../workspace/state/folders.ts";

const HOMES = "homes";

/**
 * The home that one harness keeps in one project: its history, its settings and what it installed.
 * All in it is the agent's. The host reads nothing there, and mounts nothing below it.
 */
export function keptHome(
  state: StateFolder,
  project: string,
  harness: string,
  user: BoxSpec["user"],
): Mount {
  return {
    type: "bind",
    source: agentFolder(join(realPath(projectFolder(state.root, project)), HOMES, harness), user),
    target: INSIDE.home,
    readOnly: false,
  };
}

/** Removes the homes of all projects but those `inUse`, and counts them. It follows no symlink. */
export function dropHomes(state: StateFolder, inUse: readonly string[], dryRun: boolean): number {
  const spared = inUse.map((project) => projectFolder(state.root, project));
  const homes = namesIn(projectsFolder(state.root))
    .map((name) => join(projectsFolder(state.root), name))
    .filter((folder) => !spared.includes(folder))
    .flatMap((folder) =>
      namesIn(join(folder, HOMES)).map((harness) => join(folder, HOMES, harness)),
    );
  if (!dryRun) homes.forEach(removeFolder);
  return homes.length;
}

/** Makes a folder that belongs to the agent's user. */
export function agentFolder(path: string, { uid, gid }: BoxSpec["user"]): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  if (process.getuid?.() === 0) lchownSync(path, uid, gid);
  return path;
}
