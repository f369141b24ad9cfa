import { createContext, Script } from "node:vm";
import { LimitError } from "./facts.ts";

/** Gives a function that runs a job and ends it after `milliseconds`, even inside a regex. */
export function createDeadline(): <Result>(milliseconds: number, job: () => Result) => Result {
  let runner: { script: Script; context: { job?: () => unknown } } | undefined;
  return (milliseconds, job) => {
    runner ??= { script: new Script("job()"), context: createContext({}) };
    runner.context.job = job;
    try {
      return runner.script.runInContext(runner.context, { timeout: milliseconds });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new LimitError(
        `The guard gave up after ${milliseconds} ms: the call or a custom rule is too complex.`,
      );
    } finally {
      runner.context.job = undefined;
    }
  };
}
