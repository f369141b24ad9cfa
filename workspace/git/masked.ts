import { messageOf } from "../../common/errors.ts";
import { isWithin, isWithinAny } from "../fs/paths.ts";
import { type Lease, liveLeases, saveLease } from "../state/lease.ts";
import { freeze, trackedAmong } from "./tracked.ts";

/**
 * A mask looks like an emptied file, and git must not take that for a change. The index is changed only once it is
 * `saved`, and the lease says beforehand which bits are ours.
 */
export async function freezeMasked(
  stateDir: string,
  lease: Lease,
  masked: readonly string[],
  saved: Promise<unknown>,
): Promise<void> {
  const repos = lease.repos.filter(({ gitDir }) => isWithinAny(lease.writable, gitDir));

  const found = await Promise.all(
    repos.map(async (repo) => ({ repo, tracked: await trackedAmong(repo, masked) })),
  );
  await saved;
  for (const { repo, tracked } of found.filter((one) => one.tracked.length > 0)) {
    // A bit that the user set stays. One that another run set is shared with it.
    const shared = frozenByOthers(stateDir, lease);
    const paths = tracked
      .filter(({ path, frozen }) => !frozen || shared.includes(path))
      .map(({ path }) => path);
    lease.frozen.push({ repo, paths });
    saveLease(stateDir, lease);
    await freeze(repo, paths, true);
  }
}

/** Takes our bits off again, and gives notices. `git mv` carries a bit along to where a file has `moved`. */
export async function releaseMasked(
  stateDir: string,
  lease: Lease,
  moved: ReadonlyMap<string, string>,
): Promise<string[]> {
  const notices: string[] = [];
  for (const { repo, paths } of lease.frozen) {
    const shared = frozenByOthers(stateDir, lease);
    try {
      const placesOf = (path: string): string[] => [
        path,
        ...[...moved]
          .filter(([from]) => isWithin(from, path))
          .map(([from, to]) => to + path.slice(from.length)),
      ];
      const tracked = await trackedAmong(repo, paths.flatMap(placesOf));
      const lost = paths.filter(
        (path) => !tracked.some((one) => one.frozen && placesOf(path).includes(one.path)),
      );
      if (lost.length > 0)
        notices.push(
          `The run took the hidden ${lost.join(", ")} out of git's index, or reset it. Check its commits before you push.`,
        );
      await freeze(
        repo,
        tracked.map(({ path }) => path).filter((path) => !shared.includes(path)),
        false,
      );
    } catch (error) {
      const fix =
        "Git ignores changes to them until you run: git update-index --no-skip-worktree FILE";
      notices.push(`Could not release ${paths.join(", ")} (${messageOf(error)}). ${fix}`);
    }
  }
  return notices;
}

function frozenByOthers(stateDir: string, { id }: Lease): string[] {
  return liveLeases(stateDir).flatMap((other) =>
    other.id === id ? [] : other.frozen.flatMap(({ paths }) => paths),
  );
}
