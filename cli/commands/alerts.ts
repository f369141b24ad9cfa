import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { usageError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { oneLine, printable } from "../../common/text.ts";
import { connectorNames } from "../../config/connectors.ts";
import { loadContext } from "../../config/context.ts";
import type { LogLine } from "../../guard/audit/entry.ts";
import { AuditReader } from "../../guard/audit/log.ts";
import { notify } from "../output.ts";

interface Flags {
  connector?: string;
  sandbox?: string;
  all?: boolean;
  results?: boolean;
  limit?: string;
  follow?: boolean;
  json?: boolean;
}

const COLUMNS = { time: 20, sandbox: 24, harness: 10, verdict: 7, rule: 24, tool: 8 } as const;

export function define(command: Command): void {
  command
    .option("--connector <harness>", "only this harness")
    .option("--sandbox <name>", "only this sandbox")
    .option("--all", "allowed calls too")
    .option("--results", "allowed calls, and what each call returned")
    .option("-n, --limit <count>", "only the latest ones")
    .option("-f, --follow", "keep printing; with --json, one object a line")
    .option("--json", "print JSON")
    .action(list);
}

async function list(flags: Flags): Promise<void> {
  if (flags.limit !== undefined && !/^\d+$/.test(flags.limit))
    throw usageError("--limit takes a whole number.");
  const [harness] =
    flags.connector === undefined ? [] : connectorNames(loadContext(), flags.connector);
  const sandbox = flags.sandbox?.toLowerCase();
  const wanted = (line: LogLine): boolean =>
    (harness === undefined || line.harness === harness) &&
    (sandbox === undefined || String(line.sandbox).toLowerCase() === sandbox) &&
    (flags.results === true || line.event !== "result" || line.verdict !== "allow");
  const reader = new AuditReader(locatePaths().state.audit);
  function* unread(): Generator<LogLine[]> {
    for (const batch of reader.batches(Boolean(flags.all || flags.results)))
      yield batch.filter(wanted);
  }

  let count = 0;
  async function show(batches: Iterable<LogLine[]>): Promise<void> {
    for (const batch of batches) {
      const text = printable(batch.map((line) => format(line, count++ === 0, flags)).join(""));
      if (!process.stdout.write(text)) await once(process.stdout, "drain");
    }
  }

  await show(flags.limit === undefined ? unread() : [latest(unread(), Number(flags.limit))]);
  while (flags.follow) {
    await sleep(200);
    await show(unread());
  }
  if (flags.json) process.stdout.write(count === 0 ? "[]\n" : "\n]\n");
  else if (count === 0)
    notify(
      flags.all ? "No tool call is on record." : "No alerts. To see allowed calls too, add --all",
    );
}

function format(line: LogLine, isFirst: boolean, { json, follow }: Flags): string {
  if (json)
    return follow ? `${JSON.stringify(line)}\n` : `${isFirst ? "[" : ","}\n${JSON.stringify(line)}`;
  const row = (cell: (key: keyof typeof COLUMNS) => string, last: string): string => {
    const cells = Object.entries(COLUMNS).map(([key, width]) =>
      cell(key as keyof typeof COLUMNS).padEnd(width),
    );
    return `${cells.join("  ")}  ${last}\n`;
  };
  const values = { ...line, time: line.time.replace(/\.\d+Z$/, "Z") };
  const detail =
    line.event === "result"
      ? `result of ${line.call ?? line.id ?? "a call"}: ${line.result}`
      : line.call;
  const heading = isFirst ? row((key) => key.toUpperCase(), "CALL") : "";
  return (
    heading +
    row((key) => oneLine(String(values[key] || "-"), 80), oneLine(String(detail ?? ""), 120))
  );
}

function latest(batches: Iterable<LogLine[]>, count: number): LogLine[] {
  let kept: LogLine[] = [];
  for (const batch of batches) kept = count === 0 ? [] : kept.concat(batch).slice(-count);
  return kept;
}
