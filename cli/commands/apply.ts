import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { selectRun } from "../../sandbox/changes.ts";
import { apply } from "../../workspace/apply/apply.ts";
import { copyFolder, listRuns } from "../../workspace/state/records.ts";
import { holdsUnappliedWork } from "../../workspace/state/retention.ts";
import { notify, print, printJson } from "../output.ts";
import { formatFlags, formatSummary, lineOf } from "../workspace/format.ts";

interface Options {
  force?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[name]", "a run with --copy (default: the latest in this folder)")
    .option("--force", "on a conflict, take the agent's version")
    .option("--json", "print JSON")
    .action(run);
}

async function run(name: string | undefined, { force, json }: Options): Promise<void> {
  const { state } = locatePaths();
  const target = await selectRun(
    state,
    { name, cwd: ".", notify },
    ({ copy }) => copy !== undefined,
  );
  const { record, notices, ...result } = await apply(state.root, target, process.env, force);
  const applied = Boolean(force) || result.conflicts.length === 0;
  if (json)
    printJson({
      name: target.name,
      project: target.project,
      applied,
      undoneBy: record?.name ?? null,
      ...result,
    });
  else if (record) print([formatSummary(result), formatFlags(result)].filter(Boolean).join("\n\n"));
  for (const notice of notices) notify(notice);
  if (!applied) {
    const where = result.branch
      ? `The work is on the branch ${result.branch}. Commit your own changes, then: git merge ${result.branch}`
      : `The agent's files are in ${copyFolder(state.root, target)}${target.project}`;
    throw new SandboxError(
      `Nothing was applied: you and the agent both changed ${result.conflicts.map(lineOf).join(", ")}`,
      {
        fix: `${where}\n  Or take the agent's version: sandbox apply ${target.name} --force`,
      },
    );
  }
  if (record)
    return notify(`Applied ${target.name}. To take that back: sandbox undo ${record.name}`);
  notify(`Nothing to apply from ${target.name}.`);
  for (const other of name === undefined ? listRuns(state.root, target.project) : []) {
    if (other.id !== target.id && (await holdsUnappliedWork(state.root, other)))
      notify(`An earlier copy still holds work: sandbox apply ${other.name}`);
  }
}
