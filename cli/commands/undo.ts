import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { listRuns, type RunRecord } from "../../workspace/state/records.ts";
import { undo } from "../../workspace/undo.ts";
import { confirm } from "../confirm.ts";
import { notify, print, printJson } from "../output.ts";
import { formatSummary, formatUncovered } from "../workspace/format.ts";
import { selectRun } from "../workspace/select.ts";

interface Options {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const LISTED = 40;

export function define(command: Command): void {
  command
    .argument("[name]", "a run, an undo or an apply (default: the latest in this folder)")
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only list what would change")
    .option("--json", "print JSON")
    .action(run);
}

async function run(
  name: string | undefined,
  { yes, dryRun = false, json }: Options,
): Promise<void> {
  const { state } = locatePaths();
  const target = meantBy(state, await selectRun(state, name, () => true), name === undefined);
  const preview = yes || dryRun ? undefined : await undo(state.root, target, true);
  if (preview && !preview.isSame) {
    notify(formatSummary(preview, LISTED));
    const question = `Put ${target.project} back as it was before ${target.name}?`;
    if (!(await confirm(question, "--yes"))) throw new SandboxError("Nothing was changed.");
  }
  const { record, isSame, ...summary } = preview?.isSame
    ? preview
    : await undo(state.root, target, dryRun);
  const listing = preview ? "" : formatSummary(summary, dryRun ? undefined : LISTED);
  if (json)
    printJson({
      name: target.name,
      project: target.project,
      undoneBy: record?.name ?? null,
      ...summary,
    });
  else if (listing) print(listing);
  if (record)
    notify(
      `${target.project} is as it was before ${target.name}. To take that back: sandbox undo ${record.name}`,
    );
  else if (isSame && target.copy) notify(`Nothing to undo: ${target.name} worked on a copy.`);
  else if (isSame) notify(`Nothing to undo: the project is as it was before ${target.name}.`);
  const uncovered = formatUncovered(summary.uncovered);
  if (uncovered) notify(uncovered);
}

/** An undo that was killed is finished, not reversed. To undo a run on a copy is to undo its apply. */
function meantBy(state: StateFolder, selected: RunRecord, isDefault: boolean): RunRecord {
  const runs = listRuns(state.root, selected.project);
  const wasKilled = isDefault && selected.kind === "undo" && selected.ended === undefined;
  if (wasKilled) return runs.find(({ id }) => id === selected.target) ?? selected;
  return runs.find(({ kind, target }) => kind === "apply" && target === selected.id) ?? selected;
}
