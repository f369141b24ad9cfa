import { debugLog } from "../../common/debug.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import { statusOfSignal } from "../../sandbox/run/stopper.ts";
import { notify } from "../output.ts";

const debug = debugLog("cli");

/**
 * Runs `work` with a signal that is aborted by SIGINT, SIGTERM, SIGHUP or the loss of whoever reads
 * our output. Its reason is the exit status. A second Ctrl-C does not wait.
 */
export async function withStopSignal(
  work: (signal: AbortSignal) => Promise<number>,
): Promise<number> {
  const controller = new AbortController();
  const stop = (signal: NodeJS.Signals): void => controller.abort(statusOfSignal(signal));
  process.once("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop);
  // Other commands exit on the spot, which here would skip the clean-up.
  process.stdout.removeAllListeners("error").on("error", (error) => {
    if (codeOf(error) === "EPIPE") return stop("SIGPIPE");
    if (codeOf(error) === "EIO") return stop("SIGHUP");
    if (!controller.signal.aborted) notify(`sandbox: cannot write the output: ${messageOf(error)}`);
    controller.abort(1);
  });
  // The debug log goes to stderr too, so only the first failure can be logged without a loop.
  process.stderr.once("error", debug.dropped("write to stderr")).on("error", () => undefined);
  try {
    return await work(controller.signal);
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop).off("SIGHUP", stop);
  }
}
