import { inspect } from "node:util";
import { debugLog } from "../common/debug.ts";
import { toSandboxError } from "../common/errors.ts";
import { printable } from "../common/text.ts";

const debug = debugLog("cli");

/** A command's result, on stdout. Control characters are shown as escapes. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Progress or a notice, on stderr. */
export function notify(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Rows in aligned columns; the first row is the heading. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Prints what happened and what mends it, and returns the exit code. */
export function printError(error: unknown): number {
  const { message, fix, exitCode } = toSandboxError(error);
  debug(inspect(error));
  notify(`sandbox: ${message}`);
  if (fix) notify(`  ${fix}`);
  return exitCode;
}
