import { type Command, Option } from "commander";
import { messageOf } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { inspectImage } from "../../images/store.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openImageBuilder, plansFor } from "../../sandbox/images/builder.ts";
import { openEvidence } from "../../sandbox/images/check.ts";
import { resolveTargets, specOf } from "../../sandbox/targets.ts";
import { markdownTable } from "../../verify/formats/markdown.ts";
import { needsAccount, reasonOf, unverified } from "../../verify/outcome.ts";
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
    .action(
      async (
        specs: string[],
        options: { format: keyof typeof FORMATS; runtime?: RuntimeName; json?: boolean },
      ) => {
        const context = loadContext();
        const targets = await resolveTargets(context, specs, specs.length === 0);
        const findEvidence = await openEvidence(context, options.runtime);
        // With no engine there are no images, and the list of agents is still worth having.
        const builder = await openImageBuilder(context, createProgress()).catch(
          (error: unknown) => void notify(`sandbox: ${messageOf(error)}`),
        );
        const measure = async (target: Target): Promise<CoverageRow> => {
          const plans = builder && (await plansFor(builder, target));
          const image = builder && plans && (await inspectImage(builder.engine, plans.agent.tag));
          const evidence = image && findEvidence(image.id, target);
          const obstacle =
            needsAccount(target.harness) ?? (plans?.problem && reasonOf(plans.problem));
          return rowOf(
            target,
            evidence ??
              unverified(
                obstacle ?? `Not checked here. Run: sandbox image build ${specOf(target)}`,
              ),
          );
        };
        const rows = await Promise.all(
          targets.filter(({ harness }) => harness.probes).map(measure),
        );
        const format = options.json ? undefined : FORMATS[options.format];
        return format ? print(format(rows)) : printJson(rows);
      },
    );
}

/** Reasons are long, so they go below the table. */
function formatForTerminal(rows: CoverageRow[]): string {
  const reasons = rows.flatMap(({ harness, reason }) => (reason ? [[harness, reason]] : []));
  const table = formatTable(cellsOf(rows).map((cells) => cells.slice(0, -1)));
  return [table, LEGEND, formatTable(reasons)].filter(Boolean).join("\n\n");
}
