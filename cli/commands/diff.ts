import type { Command } from "commander";
import { messageOf } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { review } from "../../workspace/review/review.ts";
import { listRuns, type RunRecord } from "../../workspace/state/records.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { formatFlags, formatSummary, formatUncovered } from "../workspace/format.ts";
import { selectRun } from "../workspace/select.ts";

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
  const record = await selectRun(state, name, ({ kind }) => kind === "run");
  const { patch, ...summary } = await review(state.root, record);
  if (options.json)
    return printJson({
      name: record.name,
      project: record.project,
      copy: Boolean(record.copy),
      ...summary,
    });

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
  else notify(`No changes since ${record.name} began.`);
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
