import { type Command, Option } from "commander";
import { loadContext } from "../../config/context.ts";
import { userVariables } from "../../sandbox/run/env.ts";
import { selectRunning } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { hintAtDashes, splitAtDashes } from "../run/dashes.ts";
import { addEnvOptions, type EnvFlags } from "../run/options.ts";
import { terminalSize } from "../run/terminal.ts";
import { joinProcess } from "../sandboxes/join.ts";

export function define(command: Command): void {
  hintAtDashes(command, "The command goes after --, as in: sandbox exec NAME -- ls -l")
    .usage("[name] [options] [-- command]")
    .argument("[name]", "default: this folder's sandbox")
    .argument("[command...]", "default: bash")
    .option("-w, --workdir <folder>", "where to run it (default: the project)")
    // Docker's habits do no harm: stdin is always passed on, and a terminal is used when there is one.
    .addOption(new Option("-i, --interactive").hideHelp())
    .addOption(new Option("-t, --tty").hideHelp());
  addEnvOptions(command).action(
    async (_name: string, _argv: string[], flags: EnvFlags & { workdir?: string }) => {
      const context = loadContext();
      const { state } = context.paths;
      const [[name, ...before], after] = splitAtDashes(command.args);
      const record = await selectRunning(state, name);
      const { variables: env, notices } = userVariables(context, undefined, flags);
      for (const notice of notices) notify(`sandbox: ${notice}`);
      const given = [...before, ...after];
      const argv = given.length > 0 ? given : ["bash"];
      process.exitCode = await joinProcess(state, record, {
        kind: "exec",
        argv,
        env,
        cwd: flags.workdir,
        terminal: terminalSize(),
      });
    },
  );
}
