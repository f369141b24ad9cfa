import { setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";

const debug = debugLog("openshell");

const PAUSES_MS = [200, 1000, 2000];

/**
 * Tries `work` up to four times, because OpenShell may have cut a connection or not caught up.
 * `work` must be safe to repeat.
 */
export async function retryOnGateway<Result>(work: () => Promise<Result>): Promise<Result> {
  for (const pause of PAUSES_MS) {
    try {
      return await work();
    } catch (error) {
      debug.dropped(`trying again in ${pause} ms`)(error);
      await sleep(pause);
    }
  }
  return work();
}
