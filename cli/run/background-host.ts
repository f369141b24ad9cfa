import { once } from "node:events";
import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { debugLog } from "../../common/debug.ts";
import { type ErrorCode, EXIT, toSandboxError } from "../../common/errors.ts";
import { redact } from "../../common/redact.ts";
import { printable } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import { BackgroundIO } from "../../sandbox/run/background.ts";
import { prepareRun } from "../../sandbox/run/prepare.ts";
import type { RunRequest } from "../../sandbox/run/request.ts";
import { hostRun } from "../../sandbox/run/run.ts";
import type { SandboxRecord } from "../../sandbox/state/record.ts";
import { createProgress } from "../progress.ts";
import { withStopSignal } from "./signals.ts";

const debug = debugLog("cli");

/** What a background host tells the command that started it, until the agent has started. */
export type HostMessage =
  /** For the command's stderr. */
  | { kind: "text"; text: string }
  | { kind: "started"; record: SandboxRecord }
  | { kind: "stopped"; exitCode: number }
  | { kind: "failed"; message: string; code: ErrorCode; fix?: string };

/** The other end of `startInBackground`: hosts the run that its parent sends. */
export async function hostInBackground(): Promise<number> {
  process.on("uncaughtException", crash);
  // Until the agent has started, the run is given up with its command, as on Ctrl-C.
  const giveUp = (): unknown => process.kill(process.pid, "SIGTERM");
  const parentGone = once(process.once("disconnect", giveUp), "disconnect");
  const [request] = (await once(process, "message")) as [RunRequest];
  process.channel?.unref();
  const write = (text: string): void => send({ kind: "text", text });
  try {
    const context = loadContext();
    const verified = await prepareRun(context, request, { progress: createProgress({ write }) });
    const io = new BackgroundIO({
      folder: context.paths.state.run(request),
      stdin: process.stdin,
      viewerGone: request.options.detach ? undefined : parentGone,
      notify: (line) => write(`${printable(line)}\n`),
      onStarted(record) {
        process.off("disconnect", giveUp);
        send({ kind: "started", record });
      },
    });
    const exitCode = await withStopSignal((signal) => hostRun(verified, io, signal));
    send({ kind: "stopped", exitCode });
    return exitCode;
  } catch (error) {
    debug(inspect(error));
    const { message, code, fix, exitCode } = toSandboxError(error);
    send({ kind: "failed", message, code, fix });
    return exitCode;
  }
}

function send(message: HostMessage): void {
  if (!process.connected) return;
  process.send?.(message, undefined, undefined, (error: Error | null) => {
    if (error) debug.dropped("tell the parent")(error);
  });
}

/** Leaves the cause for `status`. Node's own report would start with a line of the bundle. */
function crash(error: unknown): never {
  writeSync(process.stderr.fd, `${redact(inspect(error))}\n`);
  process.exit(EXIT.failed);
}
