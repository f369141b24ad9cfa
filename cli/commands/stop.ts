import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { reclaimSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { stopSandbox } from "../../sandbox/control/stop.ts";
import { sweep } from "../../sandbox/state/clean-up.ts";
import { isUp } from "../../sandbox/state/record.ts";
import { currentRecords, selectSandbox } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { forEachName } from "../sandboxes/each.ts";

export function define(command: Command): void {
  command
    .argument("[name...]", "default: this folder's sandbox")
    .option("-a, --all", "all that are running")
    .option("-f, --force", "kill a host process that does not answer")
    .option("--json", "print JSON")
    .action(
      async (
        names: string[],
        { all, force, json = false }: Record<string, boolean | undefined>,
      ) => {
        const context = loadContext();
        const { state } = context.paths;
        const implied = (): string[] =>
          (all ? currentRecords(state).filter(isUp) : [selectSandbox(state)]).map(
            ({ name }) => name,
          );
        await forEachName(names.length > 0 && !all ? names : implied(), json, async (name) => {
          const before = selectSandbox(state, name);
          const after = await stopSandbox(state, before, force);
          if (isUp(before)) after.notices.slice(before.notices.length).forEach(notify);
          (await reclaimSandboxes(context, { name })).forEach(notify);
        });
        (await sweep(context)).forEach(notify);
      },
    );
}
