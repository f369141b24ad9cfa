import { type Command, Option } from "commander";
import { loadContext } from "../../config/context.ts";
import { admitVariables, readAssignments } from "../../sandbox/run/env.ts";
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
    // Docker's flags are accepted: stdin is always passed on, and a terminal used if there is one.
    .addOption(new Option("-i, --interactive").hideHelp())
    .addOption(new Option("-t, --tty").hideHelp());
  addEnvOptions(command).action(async () => {
    process.exitCode = await exec(command.args, command.opts());
  });
}

async function exec(operands: string[], flags: EnvFlags & { workdir?: string }): Promise<number> {
  const context = loadContext();
  const { state } = context.paths;
  const [[name, ...before], after] = splitAtDashes(operands);
  const record = await selectRunning(state, name);
  const env = admitVariables(context, undefined, readAssignments(flags), flags.unmaskEnv);
  for (const notice of env.notices) notify(`sandbox: ${notice}`);
  const words = [...before, ...after];
  return joinProcess(state, record, {
    kind: "exec",
    argv: words.length > 0 ? words : ["bash"],
    env: env.variables,
    cwd: flags.workdir,
    terminal: terminalSize(),
  });
}
