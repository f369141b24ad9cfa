import { cpSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { INSIDE } from "../../../common/inside.ts";
import type { Link } from "../../../runtime/openshell/ssh.ts";
import { type Upload, uploadWork } from "../../../runtime/openshell/upload.ts";
import type { Mount } from "../../../runtime/types.ts";
import type { SessionPlan } from "../../../session/session.ts";
import { inspect, isWithin, isWithinAny, realPath } from "../../../workspace/fs/paths.ts";
import { removeFolder } from "../../../workspace/state/folders.ts";
import type { Project } from "./project.ts";

/** Where an uploaded project goes. The home is the one place that is writable, and lasts, on every driver. */
export const WORK = `${INSIDE.home}/work`;

const SCRATCH = "/var/tmp";
const CACHES = [".cache", ".npm"];

export interface Placement {
  plan: SessionPlan;
  notices: string[];
  /** Uploads all that is not mounted. */
  fill(link: Link): Promise<void>;
}

/** Turns the mounts that OpenShell cannot make into uploads: the home on any gateway, and all where it has none. */
export function placeMounts(stateDir: string, plan: SessionPlan, project: Project): Placement {
  const kept = project.upload ? [] : plan.box.mounts.filter(({ target }) => target !== INSIDE.home);
  const others = plan.box.mounts.filter((mount) => !kept.includes(mount));
  const oneWay = others.filter((mount) => mount.type === "empty" || mount.readOnly);
  const moved = others
    .map(({ target }) => target)
    .filter((path) => !isWithinAny([INSIDE.home, SCRATCH], path));
  const move = (path: string): string => (isWithinAny(moved, path) ? SCRATCH + path : path);
  const bothWays = others.flatMap((mount): Upload[] => {
    if (mount.type === "empty" || mount.readOnly) return [];
    const below = [WORK, ...plan.box.mounts.map(({ target }) => target)]
      .filter((path) => path !== mount.target && isWithin(mount.target, path))
      .map((path) => relative(mount.target, path));
    return [{ local: mount.source, inside: move(mount.target), except: [...below, ...CACHES] }];
  });

  async function fill(link: Link): Promise<void> {
    const own = await project.upload?.();
    const folder = stageMounts(oneWay, join(link.folder, "stage"), move);
    const tops = [INSIDE.home, SCRATCH].filter((top) => inspect(folder + top));
    const work = { ...own, trees: [...(own?.trees ?? []), ...bothWays] };
    const stage = tops.length > 0 ? { folder, tops } : undefined;
    await uploadWork(stateDir, link, work, stage).finally(() => removeFolder(folder));
  }

  const moveAll = (env: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(env).map(([name, value]) => [name, move(value)]));
  const servers = Object.entries(plan.mcpServers ?? {}).map(([id, one]) => [
    id,
    { ...one, env: moveAll(one.env) },
  ]);
  const named = project.workspace.mounts
    .map(({ target }) => target)
    .filter((path) => moved.includes(path));
  const notices = named
    .filter((path) => !isWithinAny(named, dirname(path)))
    .map((path) => `A copy of the mount ${path} is at ${move(path)}.`);
  return {
    plan: {
      ...plan,
      env: moveAll(plan.env),
      mcpServers: Object.fromEntries(servers),
      box: { ...plan.box, mounts: kept },
    },
    notices,
    fill,
  };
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
