import { type Command, Option } from "commander";
import { messageOf } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { inspectImage } from "../../images/store.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { runtimeName, runtimeOption } from "../../sandbox/backends/registry.ts";
import { openWorkshop, plansFor } from "../../sandbox/images/builder.ts";
import { resolveTargets, specOf } from "../../sandbox/targets.ts";
import { loadEvidence } from "../../verify/evidence.ts";
import { markdownTable } from "../../verify/formats/markdown.ts";
import { needsAccount, reasonOf, unverified } from "../../verify/outcome.ts";
import { formatHtml } from "../coverage/html.ts";
import { type CoverageRow, cellsOf, LEGEND, rowOf } from "../coverage/rows.ts";
import { formatTable, notify, print, printJson } from "../output.ts";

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
        const runtime = { name: runtimeName(context, options.runtime) };
        // With no engine there are no images, and the list of agents is still worth having.
        const workshop = await openWorkshop(context).catch(
          (error: unknown) => void notify(`sandbox: ${messageOf(error)}`),
        );
        const measure = async (target: Target): Promise<CoverageRow> => {
          const plans = workshop && (await plansFor(workshop, target));
          const image = workshop && plans && (await inspectImage(workshop.engine, plans.agent.tag));
          const evidence =
            image && loadEvidence(context.paths.stateDir, { imageId: image.id, target, runtime });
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
