import { oneLine } from "../../common/text.ts";
import { explainFailure, type ImageReport } from "../report.ts";

/** A table whose first row is the heading. Cells stay text. */
export function markdownTable([heading = [], ...rows]: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(heading),
    line(heading.map(() => "---")),
    ...rows.map((row) => line(row.map(escapeMarkdown))),
  ].join("\n");
}

/** The job summary that GitHub shows on a workflow run. */
export function formatJobSummary(reports: readonly ImageReport[]): string {
  return reports
    .flatMap(summaryBlocks)
    .map((block) => `${block}\n\n`)
    .join("");
}

function summaryBlocks({ harness, version, status, tier, reason, checks }: ImageReport): string[] {
  const verdict = tier ? `${status}, ${tier} tier` : status;
  const blocks = [`### ${escapeMarkdown(`${harness} ${version}`)}: ${verdict}`];
  if (reason) blocks.push(escapeMarkdown(reason));
  const rows = checks.map((check) => [check.id, check.status, check.detail]);
  if (rows.length > 0) blocks.push(markdownTable([["Check", "Result", "Seen"], ...rows]));
  const failures = checks.flatMap((check) =>
    explainFailure(check).map((line) => `    ${check.id} ${line}`),
  );
  if (failures.length > 0) blocks.push(failures.join("\n"));
  return blocks;
}

function escapeMarkdown(text: string): string {
  return oneLine(text, 600).replace(/[\\`*[\]<>|&~]|\b_|_\b/g, "\\$&");
}
