import { inTemporaryFolder } from "../fs/temporary.ts";
import { keyOf } from "../fs/version.ts";
import { type HeldFile, type HeldGit, Journal, placeOf, type Work } from "./journal.ts";
import { listRuns, type RunRecord, recordFolder } from "./records.ts";

/**
 * Gives `use` a record's journal. One of release 0.1.0 gets a temporary one, made from its
 * snapshot.
 */
export async function withJournal<Value>(
  stateDir: string,
  run: RunRecord,
  use: (journal: Journal) => Promise<Value>,
): Promise<Value> {
  const { legacy } = run;
  if (!legacy) return use(new Journal(recordFolder(stateDir, run)));
  const { convertLegacyRun } = await import("../legacy/convert.ts");
  return inTemporaryFolder(async (folder) => use(await convertLegacyRun(stateDir, legacy, folder)));
}

/** What a run holds that no apply has taken. An apply that was undone has taken nothing. */
export function unappliedWork(stateDir: string, run: RunRecord, work: Work): Omit<Work, "changes"> {
  const runs = listRuns(stateDir, run.project);
  const isUndone = ({ id }: RunRecord): boolean =>
    runs.some((other) => other.kind === "undo" && other.target === id && !isUndone(other));
  const applies = runs.filter(
    (one) => one.kind === "apply" && one.target === run.id && !isUndone(one),
  );
  const taken = new Set(applies.flatMap(({ took }) => took ?? []));
  const isLeft = (line: HeldFile | HeldGit): boolean => !taken.has(heldKey(line));
  return { held: work.held.filter(isLeft), heldGit: work.heldGit.filter(isLeft) };
}

/** Names one held change in an apply's record. */
export function heldKey(line: HeldFile | HeldGit): string {
  return line.type === "held-git"
    ? `git ${line.repo}`
    : `${keyOf(line.after) ?? "-"} ${placeOf(line)}`;
}
