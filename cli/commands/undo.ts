import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import { selectUndoTarget, undoRun } from "../../sandbox/changes.ts";
import { confirm } from "../confirm.ts";
import { notify, print, printJson } from "../output.ts";
import { formatLeft, formatSummary } from "../workspace/format.ts";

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
  const context = loadContext();
  const { state } = context.paths;
  const target = await selectUndoTarget(context, { name, cwd: ".", notify });
  const preview = yes || dryRun ? undefined : await undoRun(state, target, true);
  if (preview && !preview.isSame) {
    notify(formatSummary(preview, LISTED));
    const question = `Reverse these changes of ${target.name} in ${target.project}?`;
    if (!(await confirm(question, "--yes"))) throw new SandboxError("Nothing was changed.");
  }
  const { isSame, ...summary } = preview?.isSame ? preview : await undoRun(state, target, dryRun);
  const listing = preview ? "" : formatSummary(summary, dryRun ? undefined : LISTED);
  if (json) printJson(summary);
  else if (listing) print(listing);
  const left = formatLeft(summary.left);
  if (summary.undoneBy)
    notify(`Undid ${target.name}. To take that back: sandbox undo ${summary.undoneBy}`);
  else if (isSame && target.copy) notify(`Nothing to undo: ${target.name} worked on a copy.`);
  else if (isSame && !left)
    notify(`Nothing to undo: the project has none of the changes of ${target.name}.`);
  if (left && dryRun) notify(left);
  else if (left)
    throw new SandboxError(`Not all of ${target.name} could be undone. ${left}`, {
      fix: `See its changes: sandbox diff ${target.name}. Once that is mended: sandbox undo ${target.name}`,
    });
}
