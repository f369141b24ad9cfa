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

/** Where an uploaded project goes. The home is the one place that is writable, and lasts, on every driver. */
export const UPLOAD_ROOT = `${INSIDE.home}/work`;

const SCRATCH = "/var/tmp";
const CACHES = [".cache", ".npm"];

export interface MountPlacement {
  /** Those that OpenShell makes itself. */
  mounts: Mount[];
  /** Points variables at where the other mounts' copies are. */
  relocate(env: Record<string, string>): Record<string, string>;
  notices: string[];
  /** Uploads all that is not mounted. */
  fill(link: SshTarget): Promise<void>;
}

/** Turns the mounts that OpenShell cannot make into uploads: the home on any gateway, and all where it has none. */
export function placeMounts(state: StateFolder, plan: BackendPlan): MountPlacement {
  const { project, network } = plan;
  const wanted = [...plan.mounts, ...(project?.mounts ?? []), ...(network?.proxy.mounts ?? [])];
  const kept = project?.upload ? [] : wanted.filter(({ target }) => target !== INSIDE.home);
  const others = wanted.filter((mount) => !kept.includes(mount));
  const oneWay = others.filter((mount) => mount.type === "empty" || mount.readOnly);
  const moved = others
    .map(({ target }) => target)
    .filter((path) => !isWithinAny([INSIDE.home, SCRATCH], path));
  const move = (path: string): string => (isWithinAny(moved, path) ? SCRATCH + path : path);
  const bothWays = others.flatMap((mount): FolderUpload[] => {
    if (mount.type === "empty" || mount.readOnly) return [];
    const below = [UPLOAD_ROOT, ...wanted.map(({ target }) => target)]
      .filter((path) => path !== mount.target && isWithin(mount.target, path))
      .map((path) => relative(mount.target, path));
    return [{ local: mount.source, inside: move(mount.target), except: [...below, ...CACHES] }];
  });

  async function fill(link: SshTarget): Promise<void> {
    const own = await project?.upload?.();
    const folder = stageMounts(oneWay, join(link.folder, "stage"), move);
    const tops = [INSIDE.home, SCRATCH].filter((top) => inspect(folder + top));
    const work = { ...own, trees: [...(own?.trees ?? []), ...bothWays] };
    const stage = tops.length > 0 ? { folder, tops } : undefined;
    await uploadWork(state, link, work, stage).finally(() => removeFolder(folder));
  }

  const relocate = (env: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(env).map(([name, value]) => [name, move(value)]));
  const named = (project?.mounts ?? [])
    .map(({ target }) => target)
    .filter((path) => moved.includes(path));
  const notices = named
    .filter((path) => !isWithinAny(named, dirname(path)))
    .map((path) => `A copy of the mount ${path} is at ${move(path)}.`);
  return { mounts: kept, relocate, notices, fill };
}

/** Lays read-only mounts out below `stage` as the sandbox would see them. What a mask covers is never read. */
export function stageMounts(
  mounts: Mount[],
  stage: string,
  move: (path: string) => string,
): string {
  const targets = new Set(mounts.map(({ target }) => target));
  for (const mount of mounts) {
    const copy = stage + move(mount.target);
    mkdirSync(mount.type === "empty" ? copy : dirname(copy), { recursive: true });
    if (mount.type === "empty") continue;
    const source = realPath(mount.source);
    const filter = (path: string): boolean => {
      const found = inspect(path);
      const isPlain =
        found !== undefined && (found.isFile() || found.isDirectory() || found.isSymbolicLink());
      return (
        isPlain && (path === source || !targets.has(join(mount.target, relative(source, path))))
      );
    };
    cpSync(source, copy, { recursive: true, verbatimSymlinks: true, filter });
  }
  return stage;
}
