import { statfsSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../../common/errors.ts";
import { formatSize } from "../../common/size.ts";
import type { Store } from "./store.ts";
import type { Found, Group } from "./survey.ts";

const RESERVE_BYTES = 64 << 20;

/** Refuses a snapshot that would pass `limit` or fill the disk. What is `stored` already does not count. */
export function assertRoom(
  store: Store,
  fresh: readonly Group[],
  stored: (one: Found) => unknown,
  limit: number,
): void {
  let total = 0;
  let largest = { path: "", size: 0 };
  for (const { folder, found } of fresh) {
    for (const one of found) {
      if (stored(one)) continue;
      total += one.size;
      if (one.size > largest.size) largest = { path: join(folder, one.name), size: one.size };
    }
  }
  if (total < RESERVE_BYTES && total <= limit) return;
  const { bavail, bsize } = statfsSync(store.folder);
  const room = Math.max(0, bavail * bsize - RESERVE_BYTES);
  if (total <= Math.min(limit, room)) return;
  const bound =
    total > limit
      ? `the limit is ${formatSize(limit)}`
      : `the disk has room for ${formatSize(room)}`;
  throw new SandboxError(
    `A snapshot needs ${formatSize(total)}, and ${bound}. The largest file is ${largest.path} (${formatSize(largest.size)}).`,
    {
      fix: "Free some space, or leave data out of a run's snapshot with --mount FOLDER:ro or --no-snapshot.",
    },
  );
}
