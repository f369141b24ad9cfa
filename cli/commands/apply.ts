import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import { type ApplyResult, applyRun } from "../../sandbox/changes.ts";
import { notify, print, printJson } from "../output.ts";
import { formatFlags, formatLeft, formatSummary, lineOf } from "../workspace/format.ts";

interface Options {
  path?: string[];
  force?: boolean;
  json?: boolean;
}

const LISTED = 200;

export function define(command: Command): void {
  command
    .argument("[name]", "a run (default: the latest in this folder)")
    .option(
      "--path <path>",
      "only this file or folder, which may be in a package folder (repeatable)",
      (path: string, earlier: string[] = []) => [...earlier, path],
    )
    .option("--force", "on a conflict, take the agent's version")
    .option("--json", "print JSON")
    .action(run);
}

async function run(name: string | undefined, { path = [], force, json }: Options): Promise<void> {
  const choice = { name, cwd: ".", notify };
  const { notices, others, ...result } = await applyRun(loadContext(), choice, {
    force,
    paths: path,
  });
  const listing = [formatSummary(result, LISTED), formatFlags(result)].filter(Boolean).join("\n\n");
  if (json) printJson(result);
  else if (listing) print(listing);
  notices.forEach(notify);
  if (!result.applied) throw conflictError(result);
  if (result.undoneBy)
    notify(`Applied ${result.name}. To take that back: sandbox undo ${result.undoneBy}`);
  else notify(`Nothing to apply from ${result.name}.`);
  for (const other of name === undefined ? others : []) {
    notify(`An earlier run still holds work: sandbox apply ${other}`);
  }
  const left = formatLeft(result.left);
  if (left)
    throw new SandboxError(`Not all could be applied. ${left}`, {
      fix: "Mend that, and apply again.",
    });
}

function conflictError({
  name,
  conflicts,
  branch,
}: Omit<ApplyResult, "notices" | "others">): SandboxError {
  const ways = [
    `See the agent's version: sandbox diff ${name}`,
    `Take it: sandbox apply ${name} --force`,
    `Take other files alone: sandbox apply ${name} --path PATH`,
  ];
  if (branch) ways.push(`Or commit your own changes, and merge its commits: git merge ${branch}`);
  const message = `Nothing was applied: you and the agent both changed ${conflicts.map(lineOf).join(", ")}`;
  return new SandboxError(message, { fix: ways.join("\n  ") });
}
