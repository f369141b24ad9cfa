import { createHash } from "node:crypto";
import { INSIDE } from "../common/inside.ts";
import type { Mount } from "../runtime/types.ts";
import type { StoredCheckout } from "./state/checkouts.ts";
import type { InsideProcess } from "./sync/connection.ts";
import type { Launch } from "./sync/synchroniser.ts";

/** Starts a process in the sandbox as the agent's user. */
export type StartInside = (argv: string[]) => Promise<InsideProcess>;

/**
 * The volumes of some checkouts and of their histories. Each belongs to a folder in the state
 * folder.
 */
export function volumesOf(checkouts: readonly StoredCheckout[]): Mount[] {
  const volumes = new Map<string, Mount>();
  const add = (kind: string, anchor: string, target: string): void => {
    const hash = createHash("sha256").update(anchor).digest("hex").slice(0, 16);
    volumes.set(target, { type: "volume", name: `sandbox-${kind}-${hash}`, anchor, target });
  };
  for (const { folder, record } of checkouts) {
    if (!record.place.isKept) continue;
    add("checkout", folder, record.place.inside);
    add("history", record.place.history, record.place.historyInside);
  }
  return [...volumes.values()];
}

/** Starts the program that serves one checkout. It takes no setting from the agent's home. */
export function launcherFor({ record }: StoredCheckout, startInside: StartInside): Launch {
  const { inside, historyInside } = record.place;
  const environment = ["/usr/bin/env", "-i", "PATH=/usr/bin:/usr/local/bin:/bin"];
  return () =>
    startInside([...environment, "node", `${INSIDE.tools}/checkout.cjs`, inside, historyInside]);
}
