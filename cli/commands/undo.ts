import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { selectUndoTarget, undoRun } from "../../sandbox/changes.ts";
import { confirm } from "../confirm.ts";
import { notify, print, printJson } from "../output.ts";
import { formatSummary, formatUncovered } from "../workspace/format.ts";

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
  const target = await selectUndoTarget(state, { name, cwd: ".", notify });
  const preview = yes || dryRun ? undefined : await undoRun(state, target, true);
  if (preview && !preview.isSame) {
    notify(formatSummary(preview, LISTED));
    const question = `Put ${target.project} back as it was before ${target.name}?`;
    if (!(await confirm(question, "--yes"))) throw new SandboxError("Nothing was changed.");
  }
  const { isSame, ...summary } = preview?.isSame ? preview : await undoRun(state, target, dryRun);
  const listing = preview ? "" : formatSummary(summary, dryRun ? undefined : LISTED);
  if (json) printJson(summary);
  else if (listing) print(listing);
  if (summary.undoneBy)
    notify(
      `${target.project} is as it was before ${target.name}. To take that back: sandbox undo ${summary.undoneBy}`,
    );
  else if (isSame && target.copy) notify(`Nothing to undo: ${target.name} worked on a copy.`);
  else if (isSame) notify(`Nothing to undo: the project is as it was before ${target.name}.`);
  const uncovered = formatUncovered(summary.uncovered);
  if (uncovered) notify(uncovered);
}
