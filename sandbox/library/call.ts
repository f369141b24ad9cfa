import { SandboxError, toSandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { type Progress, SILENT } from "../../common/progress.ts";
import { type Context, loadContext } from "../../config/context.ts";

/** What every function of the library takes. */
export interface CallOptions {
  /** The host's variables, such as `SANDBOX_HOME` and the model's key. Default: `process.env`. */
  hostEnv?: Env;
  /** Ends the work, with nothing lost or left behind. */
  signal?: AbortSignal;
  /** Hears the title of each slow step as it starts, such as a download, a build or a check. */
  onProgress?(title: string): void;
}

export interface CallScope {
  context: Context;
  progress: Progress;
  signal?: AbortSignal;
}

/** Runs one call of the library. Whatever goes wrong, it rejects with a `SandboxError`. */
export async function libraryCall<Result>(
  { hostEnv, signal, onProgress }: CallOptions,
  work: (scope: CallScope) => Promise<Result>,
): Promise<Result> {
  const progress: Progress = {
    step(title, stepWork) {
      onProgress?.(title);
      return SILENT.step(title, stepWork);
    },
  };
  try {
    signal?.throwIfAborted();
    return await work({ context: loadContext(hostEnv), progress, signal });
  } catch (error) {
    throw signal?.aborted ? abortedError(signal) : toSandboxError(error);
  }
}

export function abortedError(signal?: AbortSignal): SandboxError {
  return new SandboxError("It was stopped before it was done.", {
    code: "ABORTED",
    fix: "Nothing was lost. Call it again to start afresh.",
    cause: signal?.reason,
  });
}
