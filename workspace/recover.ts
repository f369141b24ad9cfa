import type { Env } from "../common/paths.ts";
import { Tree } from "./fs/tree.ts";
import { Journal } from "./history/journal.ts";
import { listRuns, recordFolder } from "./history/records.ts";
import { endRecord } from "./history/retention.ts";
import { endNotices } from "./notices.ts";
import { launcherFor, type StartInside } from "./placement.ts";
import { type Checkout, removeCheckout } from "./state/checkouts.ts";
import { Connection } from "./sync/connection.ts";
import { holdForApply } from "./sync/packages.ts";
import { Synchroniser } from "./sync/synchroniser.ts";

/**
 * Does for a run that was killed what its end would have done: fetches the agent's last changes by
 * that run's rules, into that run's record. Returns what to tell the user.
 */
export async function finishAbandoned(
  host: { stateDir: string; env: Env },
  checkout: Checkout,
  startInside: StartInside,
): Promise<string[]> {
  const { use, place } = checkout.record;
  const journal = new Journal(recordFolder(host.stateDir, use));
  const notices = new Set<string>();
  let count = 0;
  const sync = new Synchroniser(checkout, use, {
    ...host,
    journal,
    currentCall: () => undefined,
    notify: (text, to) => to !== "agent" && notices.add(text),
    onLine: () => count++,
  });
  sync.resume(launcherFor(checkout, startInside));
  await sync.finish().finally(() => sync.close());
  if (!place.isKept) removeCheckout(checkout);

  const run = listRuns(host.stateDir, use.project).find(({ id }) => id === use.id);
  if (run) await endRecord(host.stateDir, run);
  const fetched = count > 0 ? [`Fetched the last changes of ${use.name} from its checkout.`] : [];
  return [...fetched, ...notices, ...(run ? endNotices(run, journal.read()) : [])];
}

/** Fetches paths that do not cross, such as those in a package folder, into a run's record. */
export async function fetchForApply(
  checkout: Checkout,
  startInside: StartInside,
  journal: Journal,
  paths: readonly string[],
): Promise<void> {
  const inside = new Connection(await launcherFor(checkout, startInside)(), () => undefined);
  const tree = new Tree(checkout.record.place.root);
  try {
    for (const path of paths) await holdForApply(inside, tree, journal, path);
  } finally {
    inside.close();
  }
}
