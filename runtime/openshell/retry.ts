import { setTimeout as sleep } from "node:timers/promises";

/** Tries again where OpenShell may have cut a connection or not caught up. `work` must be safe to repeat. */
export async function retry<Result>(
  work: () => Promise<Result>,
  pauses = [200, 1000, 2000],
): Promise<Result> {
  for (const pause of pauses) {
    try {
      return await work();
    } catch {
      await sleep(pause);
    }
  }
  return work();
}
