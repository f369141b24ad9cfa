import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import { type CoverageRow, cellsOf, LEGEND } from "./rows.ts";

const STYLED = new Set([
  "yes",
  "no",
  "-",
  "verified",
  "failed",
  "unverified",
  "not run",
  "pass",
  "fail",
  "unsupported",
]);

/** One page that needs no other file and runs no script. */
export function formatHtml(rows: readonly CoverageRow[]): string {
  // The hook file and the reason are long, so they go below the table.
  const [heading = [], ...body] = cellsOf(rows).map((cells) => cells.slice(0, -2));
  const verified = rows.filter(({ status }) => status === "verified").length;
  const parts: Record<string, string> = {
    summary: `${verified} of ${rows.length} verified. ${asText(LEGEND)}`,
    heading: heading.map((title) => `<th scope="col">${asText(title)}</th>`).join(""),
    rows: body
      .map(
        ([name = "", ...cells], index) =>
          `<tr><th scope="row"><a href="#agent-${index}">${asText(name)}</a></th>${cells.map(cell).join("")}</tr>`,
      )
      .join("\n"),
    agents: rows.map(section).join("\n"),
  };
  const page = readFileSync(packagePath("verify/formats/coverage.html"), "utf8");
  return page.replace(/<!-- (\w+) -->/g, (_, name: string) => parts[name] ?? "").trimEnd();
}

function section(
  { harness, version, hookConfig, reason, checks }: CoverageRow,
  index: number,
): string {
  const lines = checks.map(
    ({ id, status, detail }) =>
      `<tr><th scope="row">${id}</th>${cell(status)}<td class="prose">${asText(detail)}</td></tr>`,
  );
  return [
    `<section id="agent-${index}"><h2>${asText(`${harness} ${version}`)}</h2>`,
    hookConfig
      ? `<p>Hook file: <code>${asText(hookConfig)}</code></p>`
      : "<p>Its calls are judged on the model wire.</p>",
    reason ? `<p>${asText(reason)}</p>` : "",
    lines.length > 0 ? `<table>${lines.join("\n")}</table>` : "",
    "</section>",
  ].join("\n");
}

function cell(text: string): string {
  return STYLED.has(text) ? `<td data-value="${text}">${text}</td>` : `<td>${asText(text)}</td>`;
}

function asText(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
