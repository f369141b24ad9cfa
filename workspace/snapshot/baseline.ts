import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { isWithin, isWithinAny, realPath } from "../fs/paths.ts";
import { packedContent } from "../git/packed.ts";
import { userGitFolder } from "../git/protect.ts";
import { trackedAmong } from "../git/tracked.ts";
import type { Layout } from "../layout/layout.ts";
import type { Host } from "../layout/roots.ts";
import { projectFolder } from "../state/folders.ts";
import { readRecords } from "../state/records.ts";
import { capture } from "./capture.ts";
import { loadSnapshot, type Snapshot } from "./format.ts";
import type { Store } from "./store.ts";
import type { Scope } from "./survey.ts";

const debug = debugLog("workspace");

/** The most that one run's snapshot may add to the store. */
const LIMIT_BYTES = 20 * 2 ** 30;

/** Takes the snapshot from before a run: all that the agent could change, less packages and caches. */
export async function takeBaseline(
  store: Store,
  { stateDir, env }: Host,
  layout: Layout,
  scope: Pick<Scope, "omitted" | "stamped" | "signal">,
): Promise<Snapshot> {
  const all = [...layout.own, ...layout.extra];
  const writable = all.filter(({ readOnly }) => !readOnly).map(({ source }) => source);
  const readOnly = all
    .filter((root) => root.readOnly && root.source === root.target)
    .map(({ source }) => source);
  const roots = [...new Set(writable)].filter(
    (root) => !writable.some((other) => other !== root && isWithin(other, root)),
  );
  // What git tracks is work, whatever its folder is called. An index that git cannot read tracks nothing.
  const tracked = await Promise.all(
    layout.repos.map(
      async (repo) =>
        (await trackedAmong(repo, layout.rebuildable).catch(
          debug.dropped("Git did not list the tracked packages"),
        )) ?? [],
    ),
  );
  const kept = [...tracked.flat().map(({ path }) => path), ...writable];
  const skipped = [
    ...layout.rebuildable.filter((folder) => !kept.some((path) => isWithin(folder, path))),
    ...[...layout.ours.map(realPath), ...readOnly].filter(
      (folder) => !writable.some((path) => isWithin(folder, path)),
    ),
    ...layout.closed,
  ].filter((folder) => isWithinAny(roots, folder));
  const earlier = latestSnapshot(store, stateDir, layout.project);
  // Only the first time: after that, the index may be an agent's, and little is left to read.
  const repo = earlier
    ? undefined
    : layout.repos.find(({ workTree }) => workTree === layout.project);
  const shortcut =
    repo &&
    (await packedContent(repo, layout.tree, join(userGitFolder(env), "attributes")).catch(
      () => undefined,
    ));
  return capture(
    store,
    { ...scope, roots, skipped, tree: layout.tree, earlier, shortcut },
    LIMIT_BYTES,
  );
}

/** The project's newest snapshot, if it is whole. It only saves time. */
export function latestSnapshot(
  store: Store,
  stateDir: string,
  project: string,
): Snapshot | undefined {
  const id = readRecords(projectFolder(stateDir, project), 1)[0]?.record?.snapshot;
  try {
    return id ? loadSnapshot(store, id) : undefined;
  } catch (error) {
    return debug.dropped("The last snapshot is not reused")(error);
  }
}
