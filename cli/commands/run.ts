import { fstatSync } from "node:fs";
import { type Command, Option } from "commander";
import { usageError } from "../../common/errors.ts";
import { type Context, loadContext } from "../../config/context.ts";
import type { RunOptions } from "../../config/run-options.ts";
import { prepareRun } from "../../sandbox/run/prepare.ts";
import { createRequest, type RunRequest } from "../../sandbox/run/request.ts";
import { hostRun } from "../../sandbox/run/run.ts";
import { isUp, listRecords } from "../../sandbox/state/record.ts";
import { createProgress } from "../progress.ts";
import { hintAtDashes, splitAtDashes } from "../run/dashes.ts";
import { ForegroundIO } from "../run/foreground.ts";
import { addRunOptions } from "../run/options.ts";
import { withStopSignal } from "../run/signals.ts";
import { terminalSize } from "../run/terminal.ts";

type Flags = RunOptions & { asHost?: boolean; debug?: boolean };

export function define(command: Command): void {
  const hint = "The agent's own arguments go after --, as in: sandbox run claude -- --resume";
  hintAtDashes(command, hint)
    .usage("<harness> [path] [options] [-- agent arguments]")
    .argument("<harness>", "name or name@version")
    .argument("[path...]", "the project (default: this folder)")
    .addOption(new Option("--as-host").hideHelp());
  addRunOptions(command);
  command.action(async (harness: string, operands: string[], flags: Flags) => {
    process.exitCode = await run(harness, operands, flags);
  });
}

async function run(harness: string, operands: string[], flags: Flags): Promise<number> {
  const { asHost, debug: _readByMain, ...options } = flags;
  if (asHost && process.connected) {
    const { hostInBackground } = await import("../run/background-host.ts");
    return hostInBackground();
  }
  const [[project = ".", extra], args] = splitAtDashes(operands);
  if (extra !== undefined) {
    const fix = "A prompt goes after -p, and the agent's own arguments after --";
    throw usageError(`Unexpected argument "${extra}".`, fix);
  }
  const context = loadContext();
  const request = createRequest(context, {
    harness,
    project,
    args,
    options,
    terminal: terminalSize(),
    hasInput: !fstatSync(0).isCharacterDevice(),
  });

  const rejoined = await rejoinNamesake(context, request);
  if (rejoined !== undefined) return rejoined;
  if (options.detach || options.keep) {
    const { startInBackground } = await import("../run/detach.ts");
    return startInBackground(context, request);
  }
  const verified = await prepareRun(context, request, { progress: createProgress() });
  return withStopSignal((signal) => hostRun(verified, new ForegroundIO(), signal));
}

/** Uses the sandbox that is up under the name that the user gave. `undefined`: there is none. */
async function rejoinNamesake(context: Context, request: RunRequest): Promise<number | undefined> {
  if (request.options.name === undefined) return undefined;
  const namesake = listRecords(context.paths.state, request.name).find(isUp);
  if (!namesake) return undefined;
  const { rejoin } = await import("../run/rejoin.ts");
  return rejoin(context, namesake, request);
}
