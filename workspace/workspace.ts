import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { debugLog } from "../common/debug.ts";
import { messageOf, usageError } from "../common/errors.ts";
import type { Mount } from "../runtime/types.ts";
import { beginRun } from "./begin.ts";
import { inspect, realPath } from "./fs/paths.ts";
import { freezeMasked } from "./git/masked.ts";
import { findLayout, type LayoutOptions } from "./layout/layout.ts";
import { protectHost } from "./shield/protect.ts";
import { recover, repair } from "./shield/repair.ts";
import { Sweeper } from "./shield/sweep.ts";
import { watch, watchLease } from "./shield/watch.ts";
import { Stamper } from "./snapshot/stamper.ts";
import { Store } from "./snapshot/store.ts";
import { projectFolder, removeFolder } from "./state/folders.ts";
import { copyFolder, saveRecord } from "./state/records.ts";
import { trimRuns } from "./state/retention.ts";

const debug = debugLog("workspace");

export interface WorkspaceOptions extends LayoutOptions {
  /** The run's id and name. */
  id: string;
  name: string;
  /** Give the agent a copy of the project. `apply` brings its work back. */
  copy?: boolean;
  /** Default: true. Without one there is no `diff` or `undo`. */
  snapshot?: boolean;
  /** Default: true. Off, the caller says what becomes of a copy. */
  announcesCopy?: boolean;
}

/** The files of one run. */
export interface Workspace {
  /** The project's real path, which is also its path inside. */
  path: string;
  /** Parents first. */
  mounts: Mount[];
  /** Whom the agent runs as: the caller, or under root the project's owner. */
  user: { uid: number; gid: number };
  /** To tell the user before the agent starts. */
  notices: string[];
  /** The snapshot is safe. The container may start before this, the agent only after. */
  ready: Promise<void>;
  /** Resolves, with the reason, if the sandbox must be stopped because a secret is no longer hidden. */
  breach: Promise<string>;
  /** Call once the container is gone, even before `ready`. Repairs what mounts cannot protect, and gives notices. */
  close(): Promise<string[]>;
}

const HEAD_START_MS = 30;

/** Checks, protects and snapshots the folders of one run. */
export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const { stateDir, copy } = options;
  if (copy && options.snapshot === false)
    throw usageError("--copy needs a snapshot to merge from.", "Leave out --no-snapshot.");
  // Before the walk, in case it lies in the project.
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const recovered = await recover(stateDir);
  const stamper = new Stamper();
  // Stamps only tell what is as it was in an earlier snapshot.
  const isKnown =
    options.snapshot !== false && inspect(projectFolder(stateDir, realPath(options.project)));
  const layout = await findLayout(
    options,
    (folder, names) => isKnown && stamper.add(folder, names),
  );
  const unsupported =
    copy && layout.repos.find(({ commonDir }) => inspect(join(commonDir, "reftable")));
  if (unsupported)
    throw usageError(
      `--copy cannot bring back commits from ${unsupported.workTree}, which uses reftable.`,
      "Run without --copy.",
    );
  const store = new Store(projectFolder(stateDir, layout.project), options.snapshot !== false);
  const { lease, mounts } = protectHost(layout, options);
  // The rest fits in the wait for the engine, or overlaps it, so let the engine be asked first.
  const watchdog = setTimeout(HEAD_START_MS).then(() =>
    lease.writable.length > 0 ? watchLease(stateDir, lease.id) : undefined,
  );
  const sweeper = new Sweeper(lease);
  const closing = new AbortController();
  const scope = { stamped: stamper.stamped, signal: closing.signal };
  const recorded = watchdog
    .then(() => (store.lasting ? beginRun(store, layout, lease, options, scope) : undefined))
    .finally(() => stamper.stop());
  const masked = [...Object.keys(lease.hidden), ...layout.closed, ...layout.ours.map(realPath)];
  const frozen = watchdog.then(() => freezeMasked(stateDir, lease, masked, recorded));
  const ready = Promise.all([recorded, frozen]).then(() => {});
  let watched: Promise<void> | undefined;
  const breach = new Promise<string>((report) => {
    watched = ready
      .then(() =>
        watch(lease, sweeper, closing.signal, report).catch((error) => report(messageOf(error))),
      )
      .catch(debug.dropped("The project is not watched"));
  });

  async function close(): Promise<string[]> {
    closing.abort();
    await Promise.allSettled([recorded, frozen, watched]);
    const notices = await repair(stateDir, lease, sweeper, layout.tree);
    (await watchdog)?.dismiss();
    const run = await recorded.catch(debug.dropped("The run has no snapshot"));
    try {
      if (run) saveRecord(stateDir, { ...run, ended: Date.now() });
      else removeFolder(copyFolder(stateDir, lease));
      await trimRuns(stateDir, layout.project, store.addedBytes);
    } catch (error) {
      // A full disk must cost neither the notices nor the agent's exit status.
      notices.push(`Could not update ${stateDir}: ${messageOf(error)}`);
    }
    if (run?.copy && options.announcesCopy !== false) notices.push(describeCopy(run.name));

    return notices;
  }

  let closed: Promise<string[]> | undefined;
  const caller = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const { uid, gid } = caller.uid === 0 ? statSync(layout.project) : caller;
  const notices = [...recovered, ...layout.notices];
  return {
    path: layout.project,
    mounts,
    user: { uid, gid },
    notices,
    ready,
    breach,
    close: () => (closed ??= close()),
  };
}

/** Tells the user what to do with the copy that a run has left. */
export function describeCopy(name: string): string {
  return `The work is in a copy. See it: sandbox diff ${name}. Merge it: sandbox apply ${name}`;
}
