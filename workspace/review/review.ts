import { Store } from "../snapshot/store.ts";
import { workOf } from "../snapshot/work.ts";
import { projectFolder } from "../state/folders.ts";
import type { RunRecord } from "../state/records.ts";
import { patchOf } from "./patch.ts";
import { fold, type Summary, summarise } from "./summary.ts";
import { uncoveredChanges } from "./uncovered.ts";

export interface Review extends Summary {
  /** Folders of packages and caches that were written to. No snapshot covers them. */
  uncovered: string[];
  patch(): Promise<string>;
}

/** What changed since a run began. It writes nothing to the store, so it works on a full disk. */
export async function review(stateDir: string, run: RunRecord): Promise<Review> {
  const store = new Store(projectFolder(stateDir, run.project), false);
  const work = await workOf(store, stateDir, run);
  return {
    ...summarise(store, stateDir, run, work),
    uncovered: uncoveredChanges(run, work.before),
    patch: () => patchOf(store, fold(work.changes, run).listed, run.project),
  };
}
