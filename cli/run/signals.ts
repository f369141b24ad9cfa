import { constants } from "node:os";
import { codeOf } from "../../common/errors.ts";
import type { Defer } from "../../common/scope.ts";

/** Why a run ends early: an error, or the exit status that stands for a signal. */
export type Reason = Error | number;

export interface Ending {
  /** The first reason given. */
  reason?: Reason;
  asked: Promise<Reason>;
  ask(reason: Reason): void;
}

export function statusFor(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Turns signals, and the loss of whoever reads our output, into an orderly end. A second Ctrl-C does not wait. */
export function watchForEnd(defer: Defer): Ending {
  let resolve: (reason: Reason) => void;
  const ending: Ending = {
    asked: new Promise((settle) => {
      resolve = settle;
    }),
    ask(reason) {
      ending.reason ??= reason;
      resolve(reason);
    },
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    const handler = (): void => ending.ask(statusFor(signal));
    process[signal === "SIGINT" ? "once" : "on"](signal, handler);
    defer(() => process.off(signal, handler));
  }
  // Other commands exit on the spot, which here would skip the clean-up.
  process.stdout.removeAllListeners("error").on("error", (error) => {
    const signal = ({ EPIPE: "SIGPIPE", EIO: "SIGHUP" } as const)[codeOf(error) ?? ""];
    ending.ask(signal ? statusFor(signal) : error);
  });
  process.stderr.on("error", () => {});
  return ending;
}
