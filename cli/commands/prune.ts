import { type Command, InvalidArgumentError } from "commander";
import { loadContext } from "../../config/context.ts";
import { pruneSandboxes, type SandboxPruneOptions } from "../../sandbox/state/prune.ts";
import { notify, print, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .option(
      "--older-than <days>",
      "the age from which snapshots go, and with them `undo`",
      parseDays,
      7,
    )
    .option("--history", "also remove the agents' homes, with their history")
    .option("-f, --force", "also drop work that was never applied")
    .option("-n, --dry-run", "only say what would go")
    .option("--json", "print JSON")
    .action(prune);
}

async function prune(flags: SandboxPruneOptions & { json?: boolean }): Promise<void> {
  const pruned = await pruneSandboxes(loadContext(), flags, notify);
  if (flags.json) return printJson(pruned);
  const { dryRun, sandboxes, snapshots, homes, kept } = pruned;
  const counts = [count(sandboxes.length, "sandbox", "sandboxes"), count(snapshots, "snapshot")];
  if (flags.history) counts.push(count(homes, "home"));
  const verb = dryRun ? "Would remove" : "Removed";
  const names = sandboxes.length > 0 ? `: ${sandboxes.join(" ")}` : ".";
  print(`${verb} ${counts.join(", ")}${names}`);
  for (const name of kept) {
    print(`Kept ${name}, which holds work that was never applied: sandbox apply ${name}`);
  }
}

function count(number: number, one: string, many = `${one}s`): string {
  return `${number} ${number === 1 ? one : many}`;
}

function parseDays(text: string): number {
  if (/^\d+(\.\d+)?d?$/i.test(text)) return Number.parseFloat(text);
  throw new InvalidArgumentError("Give a number of days, such as 30, or 0 for all.");
}
