import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { removeSandbox } from "../../sandbox/state/remove.ts";
import { notify } from "../output.ts";
import { forEachName } from "../sandboxes/for-each-name.ts";

export function define(command: Command): void {
  command
    .argument("<name...>")
    .option("-f, --force", "stop it if it is running, and drop work that was never applied")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nIts record, logs and snapshot go, so `undo` no longer knows it. The project is not touched.",
    )
    .action(remove);
}

function remove(names: string[], { force = false, json = false }): Promise<void> {
  const context = loadContext();
  const options = { force, cwd: process.cwd(), notify };
  return forEachName(names, json, (name) => removeSandbox(context, name, options));
}
