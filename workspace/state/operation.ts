import { SandboxError } from "../../common/errors.ts";
import { newRunId } from "../../common/state-folder.ts";
import { isWithin, isWithinAny, realPath } from "../fs/paths.ts";
import { loadSnapshot, type Snapshot, saveSnapshot } from "../snapshot/format.ts";
import { Store } from "../snapshot/store.ts";
import { awaitCollection } from "./collect.ts";
import { projectFolder } from "./folders.ts";
import { dropLease, type Lease, liveLeases, newLease, saveLease } from "./lease.ts";
import { listRuns, type RunRecord, saveRecord } from "./records.ts";
import { trimRuns } from "./retention.ts";

/** An undo or an apply: it has the project to itself, and can be undone. */
export interface Operation {
  store: Store;
  lease: Lease;
  /** The snapshot of the record that it acts on. */
  before: Snapshot;
  /** Makes `now` safe on disk, runs `change`, and gives the record by which that can be undone. */
  commit(now: Snapshot, change: () => Promise<void>): Promise<RunRecord>;
}

/** Runs `work` as an operation on `target`. A preview stores nothing and trims nothing. */
export async function operate<T>(
  stateDir: string,
  kind: "undo" | "apply",
  target: RunRecord,
  work: (operation: Operation) => Promise<T>,
  isPreview = false,
): Promise<T> {
  const { project, repos } = target;
  const id = newRunId();
  const lease = { ...newLease(kind, id, `${kind}-${id.slice(-6)}`, project), target: target.id };
  const store = new Store(projectFolder(stateDir, project), !isPreview);
  const before = loadSnapshot(store, target.snapshot);
  let hasCommitted = false;

  async function commit(now: Snapshot, change: () => Promise<void>): Promise<RunRecord> {
    const snapshot = saveSnapshot(store, now);
    store.flush();
    const own: RunRecord = {
      version: 1,
      id,
      name: lease.name,
      kind,
      project,
      started: Date.now(),
      snapshot,
      repos,
      frozen: [],
      target: target.id,
    };
    // When this finishes an attempt that was killed, undoing it goes back to before that attempt.
    const [last] = listRuns(stateDir, project);
    const killed =
      last?.kind === kind && last.target === target.id && last.ended === undefined
        ? last
        : undefined;
    if (killed) own.snapshot = killed.snapshot;
    saveRecord(stateDir, own);
    if (killed) saveRecord(stateDir, { ...killed, snapshot, ended: own.started });
    await change();
    saveRecord(stateDir, { ...own, ended: Date.now() });
    hasCommitted = true;
    return own;
  }

  if (isPreview) {
    assertAlone(stateDir, lease, target, before.roots);
    return work({ store, lease, before, commit });
  }
  saveLease(stateDir, lease);
  try {
    assertAlone(stateDir, lease, target, before.roots);
    await awaitCollection(stateDir, project);
    return await work({ store, lease, before, commit });
  } finally {
    dropLease(stateDir, id);
    // An operation that stopped before it changed anything must not cost a snapshot.
    if (hasCommitted) await trimRuns(stateDir, project, store.addedBytes);
  }
}

/** A running agent could swap a folder for a symlink between our check and our write. */
function assertAlone(
  stateDir: string,
  own: Lease,
  target: RunRecord,
  roots: readonly string[],
): void {
  const moved = roots.find((root) => realPath(root) !== root);
  if (moved) throw new SandboxError(`${moved} has become a symlink. Nothing was changed.`);
  // Linked worktrees share their git folder, and each may have an agent.
  const folders = roots.filter((root) => !target.repos.some(({ commonDir }) => commonDir === root));
  const overlaps = (path: string): boolean =>
    isWithinAny(folders, path)
      ? !/\/\.git$/.test(path)
      : folders.some((folder) => isWithin(path, folder));
  const isRival = ({ kind, id, project, writable }: Lease): boolean =>
    id === target.id || writable.some(overlaps) || (project === own.project && kind !== "run");
  const rival = liveLeases(stateDir).find((lease) => lease.id !== own.id && isRival(lease));
  if (rival)
    throw new SandboxError(`${rival.name} is still at work in ${rival.project}.`, {
      fix: `Wait for it, or run: sandbox stop ${rival.name}`,
    });
}
