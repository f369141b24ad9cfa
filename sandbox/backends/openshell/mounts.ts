import { cpSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { INSIDE } from "../../../common/inside.ts";
import type { StateFolder } from "../../../common/state-folder.ts";
import type { SshTarget } from "../../../runtime/openshell/ssh.ts";
import { type FolderUpload, uploadWork } from "../../../runtime/openshell/upload.ts";
import type { Mount } from "../../../runtime/types.ts";
import type { BackendPlan } from "../../../session/backend.ts";
import { inspect, isWithin, isWithinAny, realPath } from "../../../workspace/fs/paths.ts";
import { removeFolder } from "../../../workspace/state/folders.ts";

/** Where an uploaded project goes. Only the home is writable, and lasts, on every driver. */
export const UPLOAD_ROOT = `${INSIDE.home}/work`;

/** Where the copy of any other mount goes, at its full path. */
const COPIES_ROOT = "/var/tmp";
const CACHES = [".cache", ".npm"];

export interface MountPlacement {
  /** The mounts that OpenShell makes itself. */
  mounts: Mount[];
  /** Points variables at the copies of the other mounts. */
  relocate(env: Record<string, string>): Record<string, string>;
  notices: string[];
  /** Uploads all that is not mounted. */
  upload(target: SshTarget): Promise<void>;
}

/**
 * Turns the mounts that OpenShell cannot make into uploads: the home on any gateway, and all of
 * them where the project is uploaded.
 */
export function placeMounts(state: StateFolder, plan: BackendPlan): MountPlacement {
  const { project, network } = plan;
  const projectMounts = project?.mounts ?? [];
  const wanted = [...plan.mounts, ...projectMounts, ...(network?.proxy.mounts ?? [])];
  const mounted = project?.upload ? [] : wanted.filter(({ target }) => target !== INSIDE.home);
  const copied = wanted.filter((mount) => !mounted.includes(mount));
  const movedPaths = copied
    .map(({ target }) => target)
    .filter((path) => !isWithinAny([INSIDE.home, COPIES_ROOT], path));

  function move(path: string): string {
    return isWithinAny(movedPaths, path) ? COPIES_ROOT + path : path;
  }

  const oneWay: Mount[] = [];
  const bothWays: FolderUpload[] = [];
  for (const mount of copied) {
    if (mount.type === "empty" || mount.readOnly) {
      oneWay.push(mount);
    } else {
      const except = [...mountPointsBelow(mount, wanted), ...CACHES];
      bothWays.push({ local: mount.source, inside: move(mount.target), except });
    }
  }

  async function upload(target: SshTarget): Promise<void> {
    const projectPlan = await project?.upload?.();
    const trees = [...(projectPlan?.trees ?? []), ...bothWays];
    const folder = stageMounts(oneWay, join(target.folder, "stage"), move);
    const tops = [INSIDE.home, COPIES_ROOT].filter((top) => inspect(folder + top));
    const staged = tops.length > 0 ? { folder, tops } : undefined;
    try {
      await uploadWork(state, target, { ...projectPlan, trees }, staged);
    } finally {
      removeFolder(folder);
    }
  }

  function relocate(env: Record<string, string>): Record<string, string> {
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, move(value)]));
  }

  const usersPaths = projectMounts
    .map(({ target }) => target)
    .filter((path) => movedPaths.includes(path));
  const notices = usersPaths
    .filter((path) => !isWithinAny(usersPaths, dirname(path)))
    .map((path) => `A copy of the mount ${path} is at ${move(path)}.`);
  return { mounts: mounted, relocate, notices, upload };
}

/**
 * Copies read-only mounts below `stage`, as the sandbox would see them. It reads no masked file.
 */
export function stageMounts(
  mounts: Mount[],
  stage: string,
  move: (path: string) => string,
): string {
  const targets = new Set(mounts.map(({ target }) => target));
  for (const mount of mounts) {
    const copy = stage + move(mount.target);
    if (mount.type === "empty") {
      mkdirSync(copy, { recursive: true });
      continue;
    }
    mkdirSync(dirname(copy), { recursive: true });
    const source = realPath(mount.source);
    const isMasked = (path: string): boolean =>
      path !== source && targets.has(join(mount.target, relative(source, path)));
    const filter = (path: string): boolean => canCopy(path) && !isMasked(path);
    cpSync(source, copy, { recursive: true, verbatimSymlinks: true, filter });
  }
  return stage;
}

/** Lists the places below a mount that something else fills, relative to it. */
function mountPointsBelow({ target }: Mount, mounts: Mount[]): string[] {
  return [UPLOAD_ROOT, ...mounts.map((mount) => mount.target)]
    .filter((path) => path !== target && isWithin(target, path))
    .map((path) => relative(target, path));
}

function canCopy(path: string): boolean {
  const found = inspect(path);
  if (!found) return false;
  return found.isFile() || found.isDirectory() || found.isSymbolicLink();
}
