import { basename } from "node:path";
import { inspect, inspectAll, isWithinAny, shown } from "../fs/paths.ts";
import { hasRebuildableName, list } from "../fs/scan.ts";
import type { Snapshot } from "../snapshot/format.ts";
import type { RunRecord } from "../state/records.ts";

/** The folders of packages and caches that a run's snapshot left out, and that have changed or gone since. */
export function uncoveredChanges(
  { project, started, copy }: RunRecord,
  { skipped }: Snapshot,
): string[] {
  return skipped
    .filter((path) => !isWithinAny(copy?.roots ?? [], path))
    .filter((path) => {
      const changed = inspect(path)?.ctimeMs ?? started;
      return (
        hasRebuildableName(basename(path)) && (changed >= started || holdsNewer(path, started))
      );
    })
    .map((path) => shown(project, path));
}

function holdsNewer(top: string, time: number): boolean {
  const queue = [top];
  for (const folder of queue) {
    const names = list(folder)?.names ?? [];
    for (const [at, stats] of inspectAll(folder, names).entries()) {
      if (!stats || stats.ctimeMs >= time) return true;
      if (stats.isDirectory()) queue.push(`${folder}/${names[at]}`);
    }
  }
  return false;
}
