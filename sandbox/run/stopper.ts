import { constants } from "node:os";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";

const debug = debugLog("run");

/** Why a run ends early: a fault, or the exit status of an orderly stop. */
export type StopReason = Error | number;

/** The exit status that a shell gives a process that this signal has ended. */
export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

export const SIGTERM_STATUS = statusOfSignal("SIGTERM");

/** Collects the reasons to end a run early, from inside it and its caller. The first wins. */
export class RunStopper {
  /** Resolves at the first reason. */
  readonly stopped: Promise<StopReason>;
  readonly #controller = new AbortController();
  readonly #callerSignal: AbortSignal | undefined;

  constructor(callerSignal?: AbortSignal) {
    const { signal } = this.#controller;
    this.stopped = new Promise((resolve) => {
      signal.addEventListener("abort", () => resolve(signal.reason));
    });
    this.#callerSignal = callerSignal;
    if (callerSignal?.aborted) this.#stopForCaller();
    else callerSignal?.addEventListener("abort", this.#stopForCaller);
  }

  get reason(): StopReason | undefined {
    return this.#controller.signal.reason;
  }

  readonly stop = (reason: StopReason): void => {
    debug(`asked to stop: ${messageOf(reason)}`);
    this.#controller.abort(reason);
  };

  /** Throws the fault that ended the run, or gives the status of its stop, or else `otherwise`. */
  async statusOr(otherwise: () => Promise<number>): Promise<number> {
    if (this.reason instanceof Error) throw this.reason;
    return this.reason ?? otherwise();
  }

  /** Lets go of the caller's signal, which may outlive many runs. */
  release(): void {
    this.#callerSignal?.removeEventListener("abort", this.#stopForCaller);
  }

  readonly #stopForCaller = (): void => {
    const reason: unknown = this.#callerSignal?.reason;
    this.stop(typeof reason === "number" ? reason : SIGTERM_STATUS);
  };
}
