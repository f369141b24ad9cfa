import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import { type CoverageRow, cellsOf, LEGEND } from "./rows.ts";

/** The words that the page's style sheet gives a colour. */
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
    summary: `${verified} of ${rows.length} verified. ${escapeHtml(LEGEND)}`,
    heading: heading.map((title) => `<th scope="col">${escapeHtml(title)}</th>`).join(""),
    rows: body.map(tableRow).join("\n"),
    agents: rows.map(agentSection).join("\n"),
  };
  const page = readFileSync(packagePath("verify/formats/coverage.html"), "utf8");
  return page.replace(/<!-- (\w+) -->/g, (_, name: string) => parts[name] ?? "").trimEnd();
}

function tableRow([name = "", ...cells]: string[], index: number): string {
  const link = `<a href="#agent-${index}">${escapeHtml(name)}</a>`;
  return `<tr><th scope="row">${link}</th>${cells.map(tableCell).join("")}</tr>`;
}

function agentSection(row: CoverageRow, index: number): string {
  const { harness, version, hookConfig, reason, checks } = row;
  const lines = [`<section id="agent-${index}"><h2>${escapeHtml(`${harness} ${version}`)}</h2>`];
  if (hookConfig) lines.push(`<p>Hook file: <code>${escapeHtml(hookConfig)}</code></p>`);
  else lines.push("<p>Its calls are judged on the model wire.</p>");
  if (reason) lines.push(`<p>${escapeHtml(reason)}</p>`);
  if (checks.length > 0) lines.push(`<table>${checks.map(checkRow).join("\n")}</table>`);
  return [...lines, "</section>"].join("\n");
}

function checkRow({ id, status, detail }: CoverageRow["checks"][number]): string {
  const prose = `<td class="prose">${escapeHtml(detail)}</td>`;
  return `<tr><th scope="row">${id}</th>${tableCell(status)}${prose}</tr>`;
}

function tableCell(text: string): string {
  if (STYLED.has(text)) return `<td data-value="${text}">${text}</td>`;
  return `<td>${escapeHtml(text)}</td>`;
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
