import { type Command, Option } from "commander";
import { usageError } from "../../common/errors.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { admit } from "../../sandbox/run/prepare.ts";
import { type RunRequest, readRequest } from "../../sandbox/run/request.ts";
import { hostRun } from "../../sandbox/run/run.ts";
import { isUp, readRecords } from "../../sandbox/state/record.ts";
import { hintAtDashes, splitAtDashes } from "../run/dashes.ts";
import { foreground } from "../run/foreground.ts";
import { addRunOptions, givenFlags, type RunOptions } from "../run/options.ts";

export function define(command: Command): void {
  hintAtDashes(
    command,
    "The agent's own arguments go after --, as in: sandbox run claude -- --resume",
  )
    .usage("<harness> [path] [options] [-- agent arguments]")
    .argument("<harness>", "name or name@version")
    .argument("[path...]", "the project (default: this folder)")
    .addOption(new Option("--as-host").hideHelp());
  addRunOptions(command);
  command.action(
    async (harness: string, operands: string[], options: RunOptions & { asHost?: boolean }) => {
      if (options.asHost && process.connected) {
        process.exitCode = await (
          await import("../run/background-host.ts")
        ).serveInBackground();
        return;
      }
      const [[path = ".", extra], args] = splitAtDashes(operands);
      if (extra !== undefined) {
        throw usageError(
          `Unexpected argument "${extra}".`,
          "A prompt goes after -p, and the agent's own arguments after --",
        );
      }
      const context = loadContext();
      process.exitCode = await run(
        context,
        readRequest(context, { harness, path, args, options, flags: givenFlags(command) }),
      );
    },
  );
}

async function run(context: Context, request: RunRequest): Promise<number> {
  const { name, detach, keep } = request.options;
  const namesake =
    name === undefined ? undefined : readRecords(context.paths.state, name).find(isUp);
  const rejoined =
    namesake && (await (await import("../run/rejoin.ts")).rejoin(context, namesake, request));
  if (rejoined !== undefined) return rejoined;
  if (detach || keep) return (await import("../run/detach.ts")).startInBackground(context, request);
  return hostRun(context, await admit(context, request), foreground);
}
