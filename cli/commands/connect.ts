import type { Command } from "commander";
import { locatePaths } from "../../common/paths.ts";
import { selectRunning } from "../../sandbox/state/select.ts";
import { connectToAgent } from "../sandboxes/join.ts";

export function define(command: Command): void {
  command
    .argument("[name]", "default: this folder's sandbox")
    .addHelpText("after", "\nCtrl-\\ leaves the agent running.")
    .action(async (name: string | undefined) => {
      const { state } = locatePaths();
      process.exitCode = await connectToAgent(state, await selectRunning(state, name));
    });
}
