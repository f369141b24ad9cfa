// Reaches a checkout whose run is over, through a sandbox that runs no agent.
import { randomBytes } from "node:crypto";
import { relative } from "node:path";
import { messageOf, SandboxError } from "../common/errors.ts";
import { newRunId } from "../common/state-folder.ts";
import type { Context } from "../config/context.ts";
import { RUNTIME_NAMES } from "../runtime/types.ts";
import { isWithin } from "../workspace/fs/paths.ts";
import { Journal } from "../workspace/history/journal.ts";
import { type RunRecord, recordFolder } from "../workspace/history/records.ts";
import { type StartInside, volumesOf } from "../workspace/placement.ts";
import {
  abandonedCheckouts,
  type Checkout,
  listCheckouts,
  lockCheckout,
} from "../workspace/state/checkouts.ts";

const LIMITS = { memoryBytes: 2 * 2 ** 30, memoryIsDefault: true, pids: 256 };

export interface RecoveryOptions {
  /** Only this project's checkouts. Default: all. */
  project?: string;
  /** The image to use, in place of each run's own, which may have been removed. */
  imageId?: string;
}

/**
 * Fetches the work that killed runs have left in their checkouts. Returns what to tell the user.
 */
export async function recoverCheckouts(
  context: Context,
  options: RecoveryOptions = {},
): Promise<string[]> {
  const stateDir = context.paths.state.root;
  const notices: string[] = [];
  for (const stored of abandonedCheckouts(stateDir)) {
    const { use, place } = stored.record;
    // One on a sandbox's own disk is fetched when that sandbox is reclaimed.
    if (!place.isKept || (options.project ?? use.project) !== use.project) continue;
    const checkout = lockCheckout(stored);
    try {
      if (!checkout?.record.isOpen) continue;
      const { finishAbandoned } = await import("../workspace/recover.ts");
      const finish = (start: StartInside): Promise<string[]> =>
        finishAbandoned({ stateDir, env: context.env }, checkout, start);
      notices.push(...(await inPlainSandbox(context, checkout, options.imageId, finish)));
    } catch (error) {
      notices.push(
        `The last changes of ${use.name} are still in its checkout, and the next run in ${use.project} fetches them. ${messageOf(error)}`,
      );
    } finally {
      checkout?.release();
    }
  }
  return notices;
}

/**
 * Fetches absolute paths that never cross, as in a package folder, so that `apply` can write them.
 */
export async function fetchFromCheckout(
  context: Context,
  run: RunRecord,
  paths: readonly string[],
): Promise<void> {
  const stateDir = context.paths.state.root;
  const own = listCheckouts(stateDir).filter(
    ({ record }) => record.use.id === run.id && record.use.mode !== "read-only",
  );
  const journal = new Journal(recordFolder(stateDir, run));
  for (const stored of own) {
    const { root } = stored.record.place;
    const inside = paths.filter((path) => isWithin(root, path)).map((path) => relative(root, path));
    if (inside.length === 0) continue;
    const checkout = lockCheckout(stored);
    if (!checkout)
      throw new SandboxError(`The checkout of ${run.name} is in use.`, {
        fix: "Wait for that run to end.",
      });
    const { fetchForApply } = await import("../workspace/recover.ts");
    const fetch = (start: StartInside): Promise<void> =>
      fetchForApply(checkout, start, journal, inside);
    await inPlainSandbox(context, checkout, undefined, fetch).finally(checkout.release);
  }
}

async function inPlainSandbox<Value>(
  context: Context,
  checkout: Checkout,
  imageId: string | undefined,
  use: (start: StartInside) => Promise<Value>,
): Promise<Value> {
  const { place } = checkout.record;
  const { openBackend } = await import("./backends/registry.ts");
  const runtime = RUNTIME_NAMES.find((name) => name === place.backend.name);
  const backend = await openBackend(context, { runtime });
  // Another engine would make an empty volume of the same name, and the work would seem to be none.
  if (backend.address !== place.backend.identity) {
    throw new SandboxError(`It is on the ${backend.noun} at ${place.backend.identity}.`);
  }
  const box = await backend.start({
    id: newRunId(),
    name: `fetch-${randomBytes(3).toString("hex")}`,
    imageId: imageId ?? checkout.record.imageId ?? "",
    user: place.user,
    mounts: volumesOf([checkout]),
    limits: LIMITS,
    env: {},
  });
  box.channel.resume();
  return use((argv) => box.exec({ argv, env: {}, cwd: "/" })).finally(() => box.remove());
}
