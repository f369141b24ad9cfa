import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { packagePath } from "../../common/paths.ts";
import { startWatchdog } from "../../common/watchdog.ts";
import { inspect, peek } from "../fs/paths.ts";
import { holdsCredentials } from "../git/config.ts";
import { stateOf } from "../git/seal.ts";
import type { Lease } from "../state/lease.ts";
import type { Sweeper } from "./sweep.ts";

const TICK_MS = 200;

/**
 * While the agent runs: disarms what an editor's `git status` could reach, and reports a mask that has come off.
 * Linux drops a mount when the host replaces the file under it, as some editors do to save.
 */
export async function watch(
  lease: Lease,
  sweeper: Sweeper,
  signal: AbortSignal,
  onBreach: (text: string) => void,
): Promise<void> {
  const configs = lease.repos
    .map(({ commonDir }) => `${commonDir}/config`)
    .filter((one) => lease.readOnly.includes(one) && dirname(one) in lease.seals);
  // The host's git may have rewritten one while the snapshot was taken.
  const wasRewritten = (path: string): boolean =>
    configs.includes(path) && stateOf(path) !== lease.seals[dirname(path)]?.files.config;
  // A file that is removed and made again may get the same inode.
  const masked = [...Object.keys(lease.hidden), ...configs].map((path) => ({
    path,
    was: wasRewritten(path) ? undefined : inspect(path),
  }));
  while (await setTimeout(TICK_MS, true, { signal, ref: false }).catch(() => false)) {
    for (const { path, was } of masked) {
      const now = inspect(path);
      // Only the host can replace it. If the agent moved its folder and made another, its own stop is no loss.
      if (!now || now.isSymbolicLink()) continue;
      if (now.ino === (lease.hidden[path] ?? was?.ino) && now.birthtimeMs === was?.birthtimeMs)
        continue;
      if (configs.includes(path) && !holdsCredentials(peek(path) ?? "")) continue;
      const what = configs.includes(path) ? "the password or token in it" : "it";
      onBreach(
        `Stopped the sandbox: ${path} was replaced, so ${what} was no longer hidden. Run again to go on.`,
      );
    }
    await sweeper.sweep();
  }
}

/** Starts a shell that waits for this process, and repairs if it ends without dismissing it. */
export function watchLease(stateDir: string, id: string): { dismiss(): void } {
  return {
    dismiss: startWatchdog([packagePath("dist", "repair.js"), stateDir, id], {
      PATH: process.env.PATH,
    }),
  };
}
