import { closeSync, constants, openSync, readlinkSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { codeOf } from "../../common/errors.ts";
import { grant, native } from "../fs/paths.ts";
import { type Bundle, type Item, packBundle, type Snapshot } from "./format.ts";
import { assertRoom } from "./room.ts";
import type { Store } from "./store.ts";
import { type Found, type Group, type Scope, type Shortcut, survey } from "./survey.ts";

/** A file above this size is an object of its own. */
const SMALL_BYTES = 128 << 10;
const BATCH_BYTES = 8 << 20;
const NOTHING = Buffer.alloc(0);

/** Puts the present state of a scope into the store. It refuses, before it copies, to add more than `limit` bytes. */
export async function capture(
  store: Store,
  scope: Scope,
  limit = Number.POSITIVE_INFINITY,
): Promise<Snapshot> {
  const { kept, fresh } = await survey(store, scope);
  const known = new Map(scope.earlier?.bundles.flatMap(({ large }) => Object.entries(large)));
  const stored = (one: Found): string | undefined => {
    const id =
      one.size > SMALL_BYTES && !Number.isNaN(one.changed)
        ? known.get(keyOf(one, scope))
        : undefined;
    return id && store.has(id) ? id : undefined;
  };
  if (store.lasting) assertRoom(store, fresh, stored, limit);

  async function bundle(
    { folder, stamp, found }: Group,
    fetched?: Map<Found, Buffer>,
  ): Promise<Bundle> {
    const large: Bundle["large"] = {};
    const items: Item[] = [];
    for (const one of found) {
      let content: Buffer | string | undefined = fetched?.get(one) ?? stored(one);
      let { kind } = one;
      try {
        if (content === undefined) {
          const path = `${folder === "/" ? "" : folder}/${one.name}`;
          const place = scope.locate?.(path) ?? path;
          if (scope.afterRun && kind === "file" && !(one.mode & 0o400)) grant(place, 0o400);
          content = one.size > SMALL_BYTES ? await store.putFile(place) : readSmall(place, one);
        }
      } catch (error) {
        if (codeOf(error) === "ENOENT") continue;
        if (codeOf(error) !== "EACCES") throw error;
        [kind, content] = ["unreadable", NOTHING];
      }
      if (typeof content === "string") large[keyOf(one, scope)] = content;
      items.push({ about: one, kind, content });
    }
    return { folder, stamp, id: store.put(packBundle(items)), large };
  }

  const bundles = [...kept];
  const batches = inBatches(fresh);
  const fetch = (at: number): ReturnType<Shortcut> | undefined =>
    batches[at] && scope.shortcut?.(batches[at].flatMap(({ found }) => found.filter(isSmallFile)));
  let next = fetch(0);
  for (const [at, batch] of batches.entries()) {
    const fetched = await next;
    next = fetch(at + 1);
    for (const group of batch) {
      bundles.push(await bundle(group, fetched));
      await setImmediate();
      scope.signal?.throwIfAborted();
    }
  }
  // The same state gives the same snapshot, whichever bundles were reused.
  bundles.sort((a, b) => {
    const comesFirst = a.folder === b.folder ? a.id < b.id : a.folder < b.folder;
    return comesFirst ? -1 : 1;
  });
  return { version: 1, roots: scope.roots, skipped: scope.skipped, bundles };
}

/** Tells one state of a large file from any other. Git touches a pack when it reuses an object, but never rewrites it. */
function keyOf({ name, inode, size, changed }: Found, { afterRun }: Scope): string {
  return `${inode}:${size}:${!afterRun && /^pack-[0-9a-f]{40,}\.pack$/.test(name) ? name : changed}`;
}

function isSmallFile({ kind, size }: Found): boolean {
  return kind === "file" && size <= SMALL_BYTES;
}

/** As many groups as may be held in memory at once. */
function inBatches(groups: readonly Group[]): Group[][] {
  const batches: Group[][] = [];
  let bytes = BATCH_BYTES;
  for (const group of groups) {
    if (bytes >= BATCH_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(group);
    for (const one of group.found) if (isSmallFile(one)) bytes += one.size + 512;
  }
  return batches;
}

function readSmall(path: string, { kind, size }: Found): Buffer {
  if (kind === "link") return readlinkSync(native(path), "buffer");
  if (size === 0) return NOTHING;
  const file = openSync(
    native(path),
    constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK,
  );
  try {
    const bytes = Buffer.allocUnsafe(size);
    let filled = 0;
    for (let got = 1; got > 0 && filled < size; filled += got)
      got = readSync(file, bytes, filled, size - filled, null);
    return filled === size ? bytes : bytes.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}
