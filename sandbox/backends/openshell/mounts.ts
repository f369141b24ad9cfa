import { cpSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { INSIDE } from "../../../common/inside.ts";
import type { StateFolder } from "../../../common/state-folder.ts";
import type { SyncedFolder } from "../../../runtime/openshell/remote-run.ts";
import type { SshTarget } from "../../../runtime/openshell/ssh.ts";
import { uploadWork } from "../../../runtime/openshell/upload.ts";
import type { Mount } from "../../../runtime/types.ts";
import type { BackendPlan } from "../../../session/backend.ts";
import { inspect, isWithin, isWithinAny, realPath } from "../../../workspace/fs/paths.ts";
import { removeFolder } from "../../../workspace/state/folders.ts";
import { agentFolder } from "../../personal/home.ts";

/**
 * Where a checkout goes if it cannot be mounted. Only the home is writable, and lasts, on every
 * driver.
 */
export const UPLOAD_ROOT = `${INSIDE.home}/work`;

/** Where the copy of any other mount goes, at its full path. */
export const COPIES_ROOT = "/var/tmp";
type Bind = Extract<Mount, { type: "bind" }>;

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
 * them where the checkout is on its own disk.
 */
export function placeMounts(state: StateFolder, plan: BackendPlan): MountPlacement {
  const { project, network } = plan;
  const projectMounts = project?.mounts ?? [];
  const wanted = [...plan.mounts, ...projectMounts, ...(network?.proxy.mounts ?? [])].map((mount) =>
    asBind(mount, plan.user),
  );
  const isOnOwnDisk = project !== undefined && !project.isKept;
  const mounted = isOnOwnDisk ? [] : wanted.filter(({ target }) => target !== INSIDE.home);
  const copied = wanted.filter((mount) => !mounted.includes(mount));
  const movedPaths = copied
    .map(({ target }) => target)
    .filter((path) => !isWithinAny([INSIDE.home, COPIES_ROOT], path));

  function move(path: string): string {
    return isWithinAny(movedPaths, path) ? COPIES_ROOT + path : path;
  }

  const oneWay: Bind[] = [];
  const bothWays: SyncedFolder[] = [];
  for (const mount of copied) {
    if (mount.readOnly) {
      oneWay.push(mount);
    } else {
      const except = [...mountPointsBelow(mount, wanted), ...CACHES];
      bothWays.push({ local: mount.source, inside: move(mount.target), except });
    }
  }

  async function upload(target: SshTarget): Promise<void> {
    const folder = stageMounts(oneWay, join(target.folder, "stage"), move);
    const tops = [INSIDE.home, COPIES_ROOT].filter((top) => inspect(folder + top));
    const staged = tops.length > 0 ? { folder, tops } : undefined;
    try {
      await uploadWork(state, target, { trees: bothWays, holdsCheckout: isOnOwnDisk }, staged);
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
  if (isOnOwnDisk) notices.unshift(`The project is at ${project.inside} in the sandbox.`);
  return { mounts: mounted, relocate, notices, upload };
}

/** A volume is a folder in the state folder here. The host never reads it. */
function asBind(mount: Mount, user: BackendPlan["user"]): Bind {
  if (mount.type === "bind") return mount;
  const source = agentFolder(join(mount.anchor, "files"), user);
  return { type: "bind", source, target: mount.target, readOnly: false };
}

/** Copies read-only mounts below `stage`, as the sandbox would see them. */
export function stageMounts(mounts: Bind[], stage: string, move: (path: string) => string): string {
  for (const { source, target } of mounts) {
    const copy = stage + move(target);
    mkdirSync(dirname(copy), { recursive: true });
    cpSync(realPath(source), copy, { recursive: true, verbatimSymlinks: true, filter: canCopy });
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
