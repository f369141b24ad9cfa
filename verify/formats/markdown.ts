import { oneLine } from "../../common/text.ts";
import { explainFailure, type ImageReport } from "../report.ts";

/** A table whose first row is the heading. Cells stay text. */
export function markdownTable([heading = [], ...rows]: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(heading),
    line(heading.map(() => "---")),
    ...rows.map((row) => line(row.map(asText))),
  ].join("\n");
}

/** The job summary that GitHub shows on a workflow run. */
export function formatJobSummary(reports: readonly ImageReport[]): string {
  return reports
    .flatMap(({ harness, version, status, tier, reason, checks }) => [
      `### ${asText(`${harness} ${version}`)}: ${status}${tier ? `, ${tier} tier` : ""}`,
      reason && asText(reason),
      checks.length > 0 &&
        markdownTable([
          ["Check", "Result", "Seen"],
          ...checks.map((check) => [check.id, check.status, check.detail]),
        ]),
      checks
        .flatMap((check) => explainFailure(check).map((line) => `    ${check.id} ${line}`))
        .join("\n"),
    ])
    .filter(Boolean)
    .map((block) => `${block}\n\n`)
    .join("");
}

function asText(text: string): string {
  return oneLine(text, 600).replace(/[\\`*[\]<>|&~]|\b_|_\b/g, "\\$&");
}
