import { type Command, Option } from "commander";
import { messageOf } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { type ImageBuilder, openImageBuilder } from "../../sandbox/images/builder.ts";
import { openEvidence, storedOutcome } from "../../sandbox/images/check.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import { markdownTable } from "../../verify/formats/markdown.ts";
import { runtimeOption } from "../choices.ts";
import { formatHtml } from "../coverage/html.ts";
import { type CoverageRow, cellsOf, LEGEND, rowOf } from "../coverage/rows.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { createProgress } from "../progress.ts";

const FORMATS = {
  table: formatForTerminal,
  json: undefined,
  markdown: (rows: CoverageRow[]): string => `${markdownTable(cellsOf(rows))}\n\n${LEGEND}`,
  html: formatHtml,
};

interface Flags {
  format: keyof typeof FORMATS;
  runtime?: RuntimeName;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[harness...]", "name or name@version (default: every agent)")
    .addOption(
      new Option("--format <format>", "how to print it")
        .choices(Object.keys(FORMATS))
        .default("table"),
    )
    .addOption(runtimeOption())
    .option("--json", "the same as --format json")
    .action(showCoverage);
}

async function showCoverage(specs: string[], flags: Flags): Promise<void> {
  const context = loadContext();
  const targets = await resolveTargets(context, specs, specs.length === 0);
  const agents = targets.filter(({ harness }) => harness.probes);
  const findEvidence = await openEvidence(context, flags.runtime);
  let builder: ImageBuilder | undefined;
  try {
    builder = await openImageBuilder(context, createProgress());
  } catch (error) {
    // With no engine there are no images, and the list of agents is still worth having.
    notify(`sandbox: ${messageOf(error)}`);
  }
  const rows = await Promise.all(
    agents.map(async (target) => rowOf(target, await storedOutcome(builder, findEvidence, target))),
  );
  const format = flags.json ? undefined : FORMATS[flags.format];
  if (format) print(format(rows));
  else printJson(rows);
}

/** Reasons are long, so they go below the table. */
function formatForTerminal(rows: CoverageRow[]): string {
  const reasons = rows.flatMap(({ harness, reason }) => (reason ? [[harness, reason]] : []));
  const table = formatTable(cellsOf(rows).map((cells) => cells.slice(0, -1)));
  return [table, LEGEND, formatTable(reasons)].filter(Boolean).join("\n\n");
}
