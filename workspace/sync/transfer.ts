// Moves content between the host and the program inside, in messages of bounded size.
import { appendFileSync, renameSync, rmSync } from "node:fs";
import { isFolderPath } from "../fs/names.ts";
import { ChangedMeanwhile, streamFile } from "../fs/tree.ts";
import {
  blobId,
  blobIdOfFile,
  type Item,
  NO_BYTES,
  SMALL_BYTES,
  type Stat,
} from "../fs/version.ts";
import type { VersionStore } from "../history/versions.ts";
import { BATCH_BYTES, type Failure } from "../inside/protocol.ts";
import { type Connection, Disconnected } from "./connection.ts";

const MOST_BATCH_ITEMS = 1000;

/** Parts a list so that the small contents of each part fit one message. */
export function inBatches<Value>(
  values: readonly Value[],
  sizeOf: (one: Value) => number,
): Value[][] {
  const batches: Value[][] = [];
  let batch: Value[] = [];
  let bytes = 0;
  for (const value of values) {
    const size = Math.min(sizeOf(value), SMALL_BYTES);
    if (batch.length === 0 || bytes + size > BATCH_BYTES || batch.length >= MOST_BATCH_ITEMS) {
      batch = [];
      bytes = 0;
      batches.push(batch);
    }
    batch.push(value);
    bytes += size;
  }
  return batches;
}

/** Fetches one batch from inside. Large files go to `store`. The host works out each id itself. */
export async function fetchItems(
  inside: Connection,
  store: VersionStore,
  wanted: readonly (readonly [path: string, stat: Stat])[],
): Promise<Map<string, Item | Error>> {
  const fetched = new Map<string, Item | Error>();
  const small = wanted.filter(([path, { size }]) => !isFolderPath(path) && size <= SMALL_BYTES);
  if (small.length > 0) {
    const items = small.map(([path, stat]) => ({ path, stat, offset: 0, length: stat.size }));
    const { result, body } = await inside.askForBytes("read", { items });
    let offset = 0;
    for (const [at, [path, stat]] of small.entries()) {
      const failure = result[at];
      const content = body.subarray(offset, failure ? offset : offset + stat.size);
      offset += content.length;
      const item = itemOf({ ...stat, size: content.length }, blobId(content), content);
      fetched.set(path, failure ? errorOf(failure) : item);
    }
  }
  for (const [path, stat] of wanted) {
    if (isFolderPath(path)) fetched.set(path, itemOf(stat, "", NO_BYTES));
    else if (stat.size > SMALL_BYTES) {
      fetched.set(path, await fetchLarge(inside, store, path, stat).catch(keepUnlessDisconnected));
    }
  }
  return fetched;
}

/** Sends the next version of a file that does not fit one message. */
export async function uploadItem(
  inside: Connection,
  path: string,
  { content }: Item,
): Promise<void> {
  let isFirst = true;
  for await (const part of Buffer.isBuffer(content) ? partsOf(content) : streamFile(content.file)) {
    await inside.ask("upload", { path, isFirst }, part);
    isFirst = false;
  }
}

/** Sends a stream to a file in the history folder. */
export async function uploadToHistory(
  inside: Connection,
  name: string,
  stream: AsyncIterable<Buffer>,
): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    parts.push(chunk);
    size += chunk.length;
    if (size < BATCH_BYTES) continue;
    await inside.ask("putHistory", { name }, Buffer.concat(parts));
    parts = [];
    size = 0;
  }
  await inside.ask("putHistory", { name }, Buffer.concat(parts));
}

export async function downloadFromHistory(
  inside: Connection,
  source: { name: string; removeAtEnd: boolean },
  file: string,
): Promise<void> {
  for (let offset = 0; ; ) {
    const { body } = await inside.askForBytes("getHistory", { ...source, offset });
    appendFileSync(file, body, { mode: 0o600 });
    if (body.length === 0) return;
    offset += body.length;
  }
}

export function errorOf({ error, hasChanged }: Failure): Error {
  return hasChanged ? new ChangedMeanwhile() : new Error(error);
}

/** Gives back the failure of one item, so that the others can go on. */
export function keepUnlessDisconnected(error: unknown): Error {
  if (error instanceof Disconnected || !(error instanceof Error)) throw error;
  return error;
}

async function fetchLarge(
  inside: Connection,
  store: VersionStore,
  path: string,
  stat: Stat,
): Promise<Item> {
  const draft = store.newDraft();
  try {
    for (let offset = 0; offset < stat.size; offset += BATCH_BYTES) {
      const length = Math.min(BATCH_BYTES, stat.size - offset);
      const { result, body } = await inside.askForBytes("read", {
        items: [{ path, stat, offset, length }],
      });
      if (result[0]) throw errorOf(result[0]);
      if (body.length !== length) throw new ChangedMeanwhile();
      appendFileSync(draft, body, { mode: 0o600 });
    }
    const id = await blobIdOfFile(draft, stat.size);
    renameSync(draft, store.pathOf(id));
    return itemOf(stat, id, { file: store.pathOf(id) });
  } finally {
    rmSync(draft, { force: true });
  }
}

function itemOf({ kind, size, mode, mtime }: Stat, id: string, content: Item["content"]): Item {
  const plainKind = kind === "file" || kind === "link" ? kind : "folder";
  return { version: { kind: plainKind, id, size, mode, mtime }, content };
}

function* partsOf(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += BATCH_BYTES) yield bytes.subarray(at, at + BATCH_BYTES);
}
