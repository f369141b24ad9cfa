import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { cleanUpDeadRuns } from "../../sandbox/state/clean-up.ts";
import { type ListedSandbox, listSandboxes } from "../../sandbox/state/status.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { describeState, listingOf, timeAgo } from "../sandboxes/describe.ts";

const HEADING = ["NAME", "HARNESS", "RUNTIME", "STATE", "TIER", "STARTED", "PROJECT"];

export function define(command: Command): void {
  command
    .option("-a, --all", "foreground runs that have ended, too")
    .option("-q, --quiet", "print names only")
    .option("--json", "print JSON")
    .action(list);
}

async function list({ all = false, quiet = false, json = false }): Promise<void> {
  const context = loadContext();
  // Shell completion asks for names, and must be quick.
  if (!quiet) (await cleanUpDeadRuns(context, true)).forEach(notify);
  const sandboxes = listSandboxes(context.paths.state, all);
  if (json) printJson(sandboxes.map(listingOf));
  else if (quiet) [...new Set(sandboxes.map(({ name }) => name))].forEach(print);
  else if (sandboxes.length === 0) print("There are no sandboxes.");
  else print(formatTable([HEADING, ...sandboxes.map(rowOf)]));
}

function rowOf(sandbox: ListedSandbox): string[] {
  const { name, harness, runtime, tier, started, project } = sandbox;
  return [name, harness, runtime, describeState(sandbox), tier ?? "-", timeAgo(started), project];
}
