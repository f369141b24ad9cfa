import { debugLog } from "./debug.ts";

const debug = debugLog("scope");

/** Registers a clean-up step. */
export type Defer = (cleanUp: () => unknown) => void;

/**
 * Runs `work`, then all its clean-up steps in reverse, however it ends. The first error is the one
 * thrown.
 */
export async function withScope<Result>(work: (defer: Defer) => Promise<Result>): Promise<Result> {
  const steps: (() => unknown)[] = [];
  const errors: unknown[] = [];
  let result: Result | undefined;
  try {
    result = await work((step) => {
      steps.unshift(step);
    });
  } catch (error) {
    errors.push(error);
  }
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      if (errors.length > 0) debug.dropped("clean up after an earlier error")(error);
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return result as Result;
}
