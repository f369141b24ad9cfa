import { rmdirSync, rmSync } from "node:fs";
import { messageOf } from "../../common/errors.ts";
import { isRunning } from "../../common/owner.ts";
import { inspect, shown } from "../fs/paths.ts";
import { scan, type Tree } from "../fs/scan.ts";
import { releaseMasked } from "../git/masked.ts";
import { stateOf } from "../git/seal.ts";
import { findMoved, rememberHidden } from "../layout/hidden.ts";
import { namesIn } from "../state/folders.ts";
import { dropDrafts, dropLease, type Lease, liveLeases, readLeases } from "../state/lease.ts";
import { Sweeper } from "./sweep.ts";

/** Once a sandbox is gone: disarms what it left, takes back what we put in the project, and gives notices. */
export async function repair(
  stateDir: string,
  lease: Lease,
  sweeper = new Sweeper(lease),
  earlier?: Tree,
): Promise<string[]> {
  await sweepAll(lease, sweeper, earlier);
  const others = liveLeases(stateDir).filter(({ id }) => id !== lease.id);
  const moved = findMoved(lease);
  for (const [from, to] of moved) {
    const [old, now] = [from, to].map((path) => shown(lease.project, path));
    sweeper.notices.add(
      `The hidden ${old} has moved to ${now}. Check that git does not pick it up there.`,
    );
  }
  for (const notice of await releaseMasked(stateDir, lease, moved)) sweeper.notices.add(notice);
  // Removing a mount point here would take the mount away in every other sandbox.
  const shared = others.flatMap(({ fillers }) => fillers).map(({ path }) => path);
  for (const { path, text } of lease.fillers.toReversed()) {
    if (!shared.includes(path)) sweeper.attempt(path, () => removeFiller(path, text));
  }
  try {
    rememberHidden(stateDir, lease, moved);
    dropLease(stateDir, lease.id);
  } catch (error) {
    // The project is safe. The lease stays, so the next command tries again.
    sweeper.notices.add(`Could not update ${stateDir}: ${messageOf(error)}`);
  }
  return [...sweeper.notices];
}

/** Repairs after every run whose process died before it could. */
export async function recover(stateDir: string): Promise<string[]> {
  const notices: string[] = [];
  dropDrafts(stateDir);
  for (const lease of readLeases(stateDir))
    if (!isRunning(lease)) notices.push(...(await repair(stateDir, lease)));
  return notices;
}

/** Walks the run's folders, and disarms every repository in them. */
export async function sweepAll(lease: Lease, sweeper: Sweeper, earlier?: Tree): Promise<void> {
  const skipped = new Set(lease.skipped);
  await sweeper.sweep(
    scan(lease.writable, { skip: (path) => skipped.has(path), earlier, unlock: true }).tree,
  );
}

/** Only while it is still as we made it. */
function removeFiller(path: string, text: string | undefined): string[] {
  if (text !== undefined && stateOf(path) === text) rmSync(path);
  else if (text === undefined && inspect(path)?.isDirectory() && namesIn(path).length === 0)
    rmdirSync(path);
  return [];
}
