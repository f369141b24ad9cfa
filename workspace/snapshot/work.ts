import { SandboxError } from "../../common/errors.ts";
import { inspect, isWithin, isWithinAny } from "../fs/paths.ts";
import { scan } from "../fs/scan.ts";
import type { Repo } from "../git/layout.ts";
import { liveLeases } from "../state/lease.ts";
import { awayFile, copyFolder, type RunRecord } from "../state/records.ts";
import { latestSnapshot } from "./baseline.ts";
import { capture } from "./capture.ts";
import { type Change, compare } from "./compare.ts";
import { loadSnapshot, type Snapshot } from "./format.ts";
import { Stamper } from "./stamper.ts";
import type { Store } from "./store.ts";

/** The present state of what `before` covers. With `inCopy`, a run's copy stands in for the roots it copied. */
export async function snapshotNow(
  store: Store,
  stateDir: string,
  run: RunRecord,
  before: Snapshot,
  inCopy = false,
): Promise<Snapshot> {
  const copied = (inCopy && run.copy?.roots) || [];
  const base = copyFolder(stateDir, run);
  if (copied.some((root) => !inspect(base + root)))
    throw new SandboxError(`The copy of ${run.name} is gone from ${base}`);
  const stamper = new Stamper();
  const skipped = new Set(before.skipped);
  const { tree } = scan(copied.length > 0 ? [] : before.roots, {
    skip: (path) => skipped.has(path),
    onListed: (folder, names) => stamper.add(folder, names),
  });
  return capture(store, {
    tree,
    stamped: stamper.stamped,
    roots: before.roots,
    skipped: before.skipped,
    omitted: liveLeases(stateDir).flatMap(({ fillers }) => fillers.map(({ path }) => path)),
    locate: (path) => (isWithinAny(copied, path) ? base + path : path),
    earlier: latestSnapshot(store, stateDir, run.project) ?? before,
    afterRun: true,
  }).finally(() => stamper.stop());
}

export interface Work {
  before: Snapshot;
  after: Snapshot;
  changes: Change[];
}

/** What differs from before a run: in its copy if it had one, else in the project. */
export async function workOf(store: Store, stateDir: string, run: RunRecord): Promise<Work> {
  if (inspect(awayFile(stateDir, run))) {
    throw new SandboxError(`The work of ${run.name} is still in its OpenShell sandbox.`, {
      fix: `Fetch it with: sandbox stop ${run.name}`,
    });
  }
  const before = loadSnapshot(store, run.snapshot);
  const after = await snapshotNow(store, stateDir, run, before, true);
  const { roots = [], withheld = [] } = run.copy ?? {};
  // What was never copied is not a deletion.
  const changes = compare(store, before, after).filter(
    ({ path, from, to }) =>
      to || !isWithinAny(roots, path) || (from?.kind !== "special" && !isWithinAny(withheld, path)),
  );
  return { before, after, changes };
}

/** Whether a path is git's own bookkeeping for one of `repos`, and not a file of the project. */
export function isGitData(path: string, repos: readonly Repo[]): boolean {
  // Some file systems ignore letter case.
  const places = repos.flatMap(({ workTree, commonDir }) => [`${workTree}/.git`, commonDir]);
  return places.some((place) => isWithin(place.toLowerCase(), path.toLowerCase()));
}
