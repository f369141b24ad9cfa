import { inspect } from "node:util";
import { EXIT, messageOf, SandboxError } from "../common/errors.ts";
import { printable } from "../common/text.ts";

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

const MISPLACED =
  "A file stands where a folder belongs, or the reverse. Move it away, and try again.";
/** What mends a system error, by its message. */
const SYSTEM_FIXES: readonly [RegExp, string][] = [
  [
    /^(ENOSPC|EDQUOT)/,
    "The disk is full. Free some space, for instance with `sandbox prune` and `sandbox image prune`.",
  ],
  [/^EROFS/, "Make that folder writable, or set SANDBOX_HOME to one that is."],
  [/^EACCES/, "Give your user access to that path, or set SANDBOX_HOME to a folder of your own."],
  [/^(EISDIR|ENOTDIR|EEXIST.*, mkdir )/, MISPLACED],
  [/^ENOENT.*uv_cwd$/, "The current folder has been removed. Go to one that exists."],
];

/** Prints what happened and what mends it, and returns the exit code. */
export function printError(error: unknown, debug = process.argv.includes("--debug")): number {
  const known = error instanceof SandboxError;
  // Node's recursive mkdir reports a read-only file system as a missing file.
  const message = messageOf(error).replace(
    /^ENOENT: .*?, mkdir /,
    "EROFS: read-only file system, mkdir ",
  );
  const fix = known ? error.fix : SYSTEM_FIXES.find(([pattern]) => pattern.test(message))?.[1];
  notify(debug ? inspect(error) : `sandbox: ${message}`);
  if (fix) notify(`  ${fix}`);
  return known ? error.exitCode : EXIT.failed;
}
