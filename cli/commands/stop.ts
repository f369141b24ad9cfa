import type { Command } from "commander";
import type { StateFolder } from "../../common/state-folder.ts";
import { loadContext } from "../../config/context.ts";
import { reclaimSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { stopSandbox } from "../../sandbox/control/stop.ts";
import { cleanUpDeadRuns } from "../../sandbox/state/clean-up.ts";
import { isUp, listRecords } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { forEachName } from "../sandboxes/for-each-name.ts";

export function define(command: Command): void {
  command
    .argument("[name...]", "default: this folder's sandbox")
    .option("-a, --all", "all that are running")
    .option("-f, --force", "kill a host process that does not answer")
    .option("--json", "print JSON")
    .action(stop);
}

async function stop(names: string[], { all = false, force = false, json = false }): Promise<void> {
  const context = loadContext();
  const { state } = context.paths;
  await forEachName(chooseNames(state, names, all), json, async (name) => {
    const before = selectSandbox(state, name);
    const after = await stopSandbox(state, before, force);
    if (isUp(before)) after.notices.slice(before.notices.length).forEach(notify);
    (await reclaimSandboxes(context, { name })).forEach(notify);
  });
  (await cleanUpDeadRuns(context)).forEach(notify);
}

function chooseNames(state: StateFolder, names: string[], all: boolean): string[] {
  if (all)
    return listRecords(state)
      .filter(isUp)
      .map(({ name }) => name);
  return names.length > 0 ? names : [selectSandbox(state).name];
}
