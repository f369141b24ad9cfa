import { createInterface } from "node:readline";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { usageError } from "../../common/errors.ts";
import type { DryRun } from "../../sandbox/guard/dry-run.ts";
import { print } from "../output.ts";

const debug = debugLog("cli");

const lineSchema = z.object({ command: z.string(), cwd: z.string().nullish() });
const UNREADABLE = { verdict: "block", rule: "input.unreadable", severity: "CRITICAL" };

/** Answers each `{command, cwd}` line of stdin with one line. An unreadable line gets a block. */
export async function testLines(judge: DryRun, defaultCwd: string): Promise<void> {
  const lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
  let lineNumber = 0;
  let firstBadLine: number | undefined;
  for await (const text of lines) {
    lineNumber++;
    if (text.trim() === "") continue;
    const line = parseLine(text.trim());
    if (!line) {
      firstBadLine ??= lineNumber;
      print(JSON.stringify(UNREADABLE));
      continue;
    }
    const action = { kind: "shell", command: line.command } as const;
    const { verdict, findings } = judge(action, line.cwd || defaultCwd);
    print(JSON.stringify({ verdict, rule: findings[0]?.rule, severity: findings[0]?.severity }));
  }
  if (firstBadLine === undefined) return;
  const form = '{"command": "...", "cwd": "..."}';
  throw usageError(`Line ${firstBadLine} of the input is not JSON of the form ${form}.`);
}

function parseLine(text: string): z.output<typeof lineSchema> | undefined {
  try {
    return lineSchema.parse(JSON.parse(text));
  } catch {
    // The error would quote the line, which may hold a secret.
    debug("a line is not of the expected form");
    return undefined;
  }
}
