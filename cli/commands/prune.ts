import { type Command, InvalidArgumentError } from "commander";
import { loadContext } from "../../config/context.ts";
import { reclaimSandboxes, strandedSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { dropHomes } from "../../sandbox/personal/home.ts";
import { sweep } from "../../sandbox/state/clean-up.ts";
import { dropRecord, isUp, readRecords } from "../../sandbox/state/record.ts";
import { dropRun, pruneRuns } from "../../workspace/state/retention.ts";
import { notify, print, printJson } from "../output.ts";

interface Flags {
  olderThan: number;
  history?: boolean;
  force?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const DAY_MS = 86_400_000;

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

async function prune({ olderThan, history, force, dryRun = false, json }: Flags): Promise<void> {
  const context = loadContext();
  const { state } = context.paths;
  if (!dryRun)
    [...(await reclaimSandboxes(context, { force })), ...(await sweep(context, true))].forEach(
      notify,
    );
  const before = Date.now() - olderThan * DAY_MS;
  const unapplied = (await pruneRuns(state.root, { dryRun: true })).kept;
  const { dropped } = await pruneRuns(state.root, { before, force, dryRun });
  const young = force ? unapplied.filter(({ started }) => started >= before) : [];
  for (const run of dryRun ? [] : young) await dropRun(state.root, run, true);

  const kept = force
    ? []
    : [...new Set([...unapplied, ...strandedSandboxes(state)].map(({ name }) => name))];
  const records = readRecords(state);
  const ended = records.filter((record) => !isUp(record) && !kept.includes(record.name));
  for (const record of dryRun ? [] : ended) dropRecord(state, record);
  const inUse = records.filter(isUp).map(({ project }) => project);
  const homes = history ? dropHomes(state, inUse, dryRun) : 0;

  const sandboxes = [...new Set(ended.map(({ name }) => name))];
  const snapshots = dropped.length + young.length;
  if (json) return printJson({ dryRun, sandboxes, snapshots, homes, kept });
  const counts = [
    count(sandboxes.length, "sandbox", "sandboxes"),
    count(snapshots, "snapshot"),
    ...(history ? [count(homes, "home")] : []),
  ];
  print(
    `${dryRun ? "Would remove" : "Removed"} ${counts.join(", ")}${sandboxes.length > 0 ? `: ${sandboxes.join(" ")}` : "."}`,
  );
  for (const name of kept)
    print(`Kept ${name}, which holds work that was never applied: sandbox apply ${name}`);
}

function count(number: number, one: string, many = `${one}s`): string {
  return `${number} ${number === 1 ? one : many}`;
}

function parseDays(text: string): number {
  if (!/^\d+(\.\d+)?d?$/i.test(text))
    throw new InvalidArgumentError("Give a number of days, such as 30, or 0 for all.");
  return Number.parseFloat(text);
}
