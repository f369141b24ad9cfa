import { fillCopy } from "./copy.ts";
import { isWithin, isWithinAny, realPath } from "./fs/paths.ts";
import { configuredPaths } from "./git/protect.ts";
import type { Layout } from "./layout/layout.ts";
import { takeBaseline } from "./snapshot/baseline.ts";
import { saveSnapshot } from "./snapshot/format.ts";
import type { Store } from "./snapshot/store.ts";
import type { Scope } from "./snapshot/survey.ts";
import { awaitCollection } from "./state/collect.ts";
import { type Lease, liveLeases } from "./state/lease.ts";
import { copyFolder, type RunRecord, saveRecord } from "./state/records.ts";
import type { WorkspaceOptions } from "./workspace.ts";

/** Takes a run's snapshot, makes its copy if it has one, and stores its record. */
export async function beginRun(
  store: Store,
  layout: Layout,
  { id }: Lease,
  options: WorkspaceOptions,
  scope: Pick<Scope, "stamped" | "signal">,
): Promise<RunRecord> {
  const { name, stateDir, env } = options;
  const { project } = layout;
  await awaitCollection(stateDir, project);
  const started = Date.now();
  const leases = liveLeases(stateDir);
  const fillers = leases.flatMap((lease) => lease.fillers.map(({ path }) => path));
  const baseline = await takeBaseline(store, options, layout, { ...scope, omitted: fillers });
  const snapshot = saveSnapshot(store, baseline);
  const repos = layout.repos.filter(({ commonDir }) => isWithinAny(baseline.roots, commonDir));
  const frozen = leases
    .flatMap((lease) => lease.frozen)
    .filter(({ repo }) => isWithinAny(baseline.roots, repo.gitDir));
  const run: RunRecord = {
    version: 1,
    id,
    name,
    kind: "run",
    project,
    started,
    snapshot,
    repos,
    frozen,
  };
  if (options.copy) {
    await fillCopy(store, baseline, copyFolder(stateDir, run), layout);
    const roots = layout.own.map(({ source }) => source);
    const withheld = [
      ...layout.secrets,
      ...layout.extra.map(({ target }) => target),
      ...[
        ...layout.ours,
        ...layout.trusted,
        ...configuredPaths(layout.repos, env).map(({ path }) => path),
      ].map(realPath),
    ].filter((path) => isWithinAny(roots, path) && !isWithin(path, project));
    run.copy = { roots, withheld, applied: false };
  }
  saveRecord(stateDir, run);
  return run;
}
