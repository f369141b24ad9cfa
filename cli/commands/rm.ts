import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { reclaimSandboxes, strandedSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { stopSandbox } from "../../sandbox/control/stop.ts";
import { sweep } from "../../sandbox/state/clean-up.ts";
import { dropRecord, isUp, readRecords } from "../../sandbox/state/record.ts";
import { unknownSandbox } from "../../sandbox/state/select.ts";
import { listRuns } from "../../workspace/state/records.ts";
import { dropRun, holdsUnappliedWork } from "../../workspace/state/retention.ts";
import { notify } from "../output.ts";
import { forEachName } from "../sandboxes/each.ts";

export function define(command: Command): void {
  command
    .argument("<name...>")
    .option("-f, --force", "stop it if it is running, and drop work that was never applied")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nIts record, logs and snapshot go, so `undo` no longer knows it. The project is not touched.",
    )
    .action(
      async (
        names: string[],
        { force = false, json = false }: Record<string, boolean | undefined>,
      ) => {
        const context = loadContext();
        await forEachName(names, json, (name) => remove(context, name, force));
      },
    );
}

async function remove(context: Context, name: string, force: boolean): Promise<void> {
  const { state } = context.paths;
  const running = readRecords(state, name).find(isUp);
  if (running && !force)
    throw new SandboxError(`${name} is running.`, { fix: `Stop it first: sandbox stop ${name}` });
  if (running) await stopSandbox(state, running, true);
  const wasStranded = strandedSandboxes(state).some((one) => one.name === name);
  [...(await reclaimSandboxes(context, { name, force })), ...(await sweep(context, true))].forEach(
    notify,
  );

  const records = readRecords(state, name).filter((record) => !isUp(record));
  const runs = listRuns(state.root).filter((run) => run.name === name && run.kind === "run");
  if (records.length + runs.length === 0 && !wasStranded) throw unknownSandbox(state, name);
  // Any that would be refused go first, so that a refusal removes nothing.
  const holding = force
    ? []
    : await Promise.all(runs.map((run) => holdsUnappliedWork(state.root, run)));
  for (const run of [...runs.filter((_, at) => holding[at]), ...runs])
    await dropRun(state.root, run, force);
  for (const record of records) dropRecord(state, record);
}
