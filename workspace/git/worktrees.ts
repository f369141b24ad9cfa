import { join } from "node:path";
import { isWithin, isWithinAny, peekBytes } from "../fs/paths.ts";
import type { Change } from "../snapshot/compare.ts";
import type { Snapshot } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";
import { otherCheckouts, type Repo } from "./layout.ts";
import { refsIn } from "./refs.ts";
import { openGit } from "./run.ts";

/** A repository that has checkouts outside a snapshot. An undo must let those go on as they are. */
export interface Shared {
  repo: Repo;
  others: Repo[];
  /** The refs that they have worked on, with the present ids. */
  refs: Map<string, string | undefined>;
}

export const OBJECT = /\/objects\/([0-9a-f]{2}(\/[0-9a-f]+)?|pack\/[^/]+)$/;

/** `since` is when `before` was taken. */
export function sharedWith(
  store: Store,
  repo: Repo,
  since: number,
  before: Snapshot,
  now: Snapshot,
): Shared | undefined {
  const others = otherCheckouts(repo).filter(
    ({ workTree }) => !isWithinAny(before.roots, workTree),
  );
  if (others.length === 0) return undefined;
  const [old, present] = [refsIn(store, before, repo), refsIn(store, now, repo)];
  const own = [old.branch, present.branch];
  const names = others.flatMap(({ gitDir, branch }) => [
    ...(branch ? [branch] : []),
    ...branchesVisited(gitDir, since).filter((name) => !own.includes(name)),
  ]);
  // All checkouts have one list of stashes.
  const added = present.stashes.filter(({ id }) => !old.stashes.some((one) => one.id === id));
  if (added.some(({ branch }) => names.includes(branch))) names.push("refs/stash");
  return { repo, others, refs: new Map(names.map((name) => [name, present.ids.get(name)])) };
}

/** Whether a change would touch another checkout's `HEAD`, index or refs, or the objects for those. */
export function isNeededElsewhere(
  { path, to }: Change,
  { repo: { gitDir, commonDir }, others, refs }: Shared,
): boolean {
  if (!isWithin(commonDir, path)) return false;
  const name = path.slice(commonDir.length + 1);
  if ((!to && OBJECT.test(path)) || refs.has(name.replace(/^logs\//, ""))) return true;
  if (others.some((other) => other.gitDir !== commonDir && isWithin(other.gitDir, path)))
    return true;
  const isShared = /^(objects|refs|logs\/refs|packed-refs|shallow)(\/|$)/.test(name);
  return (
    gitDir !== commonDir &&
    !isWithin(gitDir, path) &&
    !isShared &&
    others.some((other) => other.gitDir === commonDir)
  );
}

/** An old `packed-refs` must not move their refs. */
export async function keepRefs({ repo, refs }: Shared): Promise<void> {
  const updates = [...refs].flatMap(([name, id]) => (id ? [`update ${name} ${id}\n`] : []));
  await (await openGit(repo))(["update-ref", "--stdin"], updates.join(""));
}

/** By a checkout's own reflog, whose times are in seconds. */
function branchesVisited(gitDir: string, since: number): string[] {
  const log = peekBytes(join(gitDir, "logs", "HEAD"), 64 << 20)?.toString() ?? "";
  return [...log.matchAll(/> (\d+) \S+\tcheckout: moving from (\S+) to (\S+)$/gm)]
    .filter(([, time]) => Number(time) >= Math.floor(since / 1000))
    .flatMap(([, , ...names]) => names.map((name) => `refs/heads/${name}`));
}
