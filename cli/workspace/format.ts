import type { FileChange, Summary } from "../../workspace/review/summary.ts";
import { formatTable } from "../output.ts";

/** Files and refs, one a line. Past `limit` files, only their number is given. */
export function formatSummary({ files, refs }: Summary, limit = Number.POSITIVE_INFINITY): string {
  const rows = [
    ...files.slice(0, limit).map((file) => [file.change, formatFile(file)]),
    ...(files.length > limit ? [["", `and ${files.length - limit} more`]] : []),
    ...refs.map(({ repo, name, from, to }) => [
      refChangeOf(from, to),
      `${name}${repo === "." ? "" : ` in ${lineOf(repo)}`}  ${[from, to].flatMap((id) => (id ? [short(id)] : [])).join(" -> ")}`,
    ]),
  ];
  return formatTable(rows);
}

function refChangeOf(from?: string, to?: string): string {
  if (!to) return "deleted";
  return from ? "moved" : "added";
}

/** What would run on the host, or `undefined` if nothing was flagged. */
export function formatFlags({ files }: Summary): string | undefined {
  const rows = files.flatMap(({ path, flags }) => flags.map((flag) => ["!", lineOf(path), flag]));
  return rows.length > 0
    ? `Check these before you use them on the host:\n${formatTable(rows)}`
    : undefined;
}

/** What to say of package folders that changed, or `undefined` if none did. */
export function formatUncovered(folders: readonly string[]): string | undefined {
  if (folders.length === 0) return undefined;
  const names = folders.slice(0, 5).map((path) => `${lineOf(path)}/`);
  const more = folders.length > names.length ? ` and ${folders.length - names.length} more` : "";
  return `Changed, and in no snapshot: ${names.join(", ")}${more}. Reinstall or rebuild before you use the project.`;
}

function formatFile({ path, kind, files, afterRun }: FileChange): string {
  const notes = [
    ...(files ? [`${files} file${files === 1 ? "" : "s"}`] : []),
    ...(afterRun ? ["changed after the run"] : []),
  ];
  return `${lineOf(path)}${kind === "folder" ? "/" : ""}${notes.length > 0 ? `  (${notes.join(", ")})` : ""}`;
}

/** A name with a line break in it must not pass for two lines of ours. */
export function lineOf(path: string): string {
  return /[\n\t]/.test(path) ? JSON.stringify(path) : path;
}

function short(id: string): string {
  return id.includes("/") ? id : id.slice(0, 7);
}
