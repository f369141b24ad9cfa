import type { Command } from "commander";
import { messageOf } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { describeChanges } from "../../sandbox/changes.ts";
import { listRuns, type RunRecord } from "../../workspace/state/records.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { formatFlags, formatSummary, formatUncovered } from "../workspace/format.ts";

interface Options {
  stat?: boolean;
  list?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[name]", "a run (default: the latest in this folder)")
    .option("--stat", "list the changes without the patch")
    .option("--list", "list the stored runs")
    .option("--json", "print JSON")
    .action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const { state } = locatePaths();
  if (options.list) return list(listRuns(state.root), options);
  const { patch, ...summary } = await describeChanges(state, { name, cwd: ".", notify });
  if (options.json) return printJson(summary);

  const text =
    options.stat || summary.files.length === 0
      ? ""
      : await patch().catch((error) => notify(`No patch: ${messageOf(error)}`));
  const parts = [
    text?.replaceAll("\r\n", "\n").trimEnd(),
    formatSummary(summary),
    formatUncovered(summary.uncovered),
    formatFlags(summary),
  ].filter(Boolean);
  if (parts.length > 0) print(parts.join("\n\n"));
  else notify(`No changes since ${summary.name} began.`);
}

function list(runs: readonly RunRecord[], { json }: Options): void {
  const rows = runs.map(({ name, id, kind, copy, started, project }) => ({
    name,
    id,
    kind: copy ? "copy" : kind,
    started: new Date(started).toISOString(),
    project,
  }));
  if (json) printJson(rows);
  else
    print(
      formatTable([
        ["NAME", "ID", "KIND", "STARTED", "PROJECT"],
        ...rows.map((row) => Object.values(row)),
      ]),
    );
}
