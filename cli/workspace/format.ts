import type { Left } from "../../workspace/history/operation.ts";
import type { FileChange, RefChange, Summary } from "../../workspace/history/summary.ts";
import { formatTable } from "../output.ts";

/** Files and refs, one a line. Past `limit` files, only their number is given. */
export function formatSummary({ files, refs }: Summary, limit = Number.POSITIVE_INFINITY): string {
  const rows = [
    ...files.slice(0, limit).map((file) => [file.change, formatFile(file)]),
    ...(files.length > limit ? [["", `and ${files.length - limit} more`]] : []),
    ...refs.map(formatRef),
  ];
  return formatTable(rows);
}

/** What would run on the host, or `undefined` if nothing was flagged. */
export function formatFlags({ files }: Summary): string | undefined {
  const rows = files.flatMap(({ path, flags }) => flags.map((flag) => ["!", lineOf(path), flag]));
  return rows.length > 0
    ? `Check these before you use them on the host:\n${formatTable(rows)}`
    : undefined;
}

/** What an undo or an apply could not do, or `undefined` if it did all. */
export function formatLeft(left: readonly Left[]): string | undefined {
  if (left.length === 0) return undefined;
  return `Left as they are:\n${formatTable(left.map(({ path, reason }) => ["!", lineOf(path), reason]))}`;
}

function formatRef({ repo, name, from, to }: RefChange): string[] {
  const place = repo === "." ? "" : ` in ${lineOf(repo)}`;
  const ids = [from, to].filter((id) => id !== undefined).map(short);
  const written = from ? "moved" : "added";
  return [to ? written : "deleted", `${lineOf(name)}${place}  ${ids.join(" -> ")}`];
}

function formatFile({ path, kind, held }: FileChange): string {
  const name = lineOf(path) + (kind === "folder" ? "/" : "");
  return held ? `${name}  (held: ${held})` : name;
}

/** A name with a line break in it must not pass for two lines of ours. */
export function lineOf(path: string): string {
  return /[\n\t]/.test(path) ? JSON.stringify(path) : path;
}

function short(id: string): string {
  return id.includes("/") ? id : id.slice(0, 7);
}
