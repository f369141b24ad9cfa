import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../../common/errors.ts";
import { inspect } from "../fs/paths.ts";
import { streamFile } from "../fs/tree.ts";
import {
  blobId,
  blobIdOfFile,
  type Item,
  NO_BYTES,
  SMALL_BYTES,
  type Version,
} from "../fs/version.ts";

/** Files by absolute path, each with the way to read it. A folder's path ends in a slash. */
export type Files = Map<string, () => Promise<Item>>;

export interface Snapshot {
  roots: string[];
  /** What it does not cover: package folders, and what could not be read. */
  skipped: string[];
  files: Files;
}

type Row = [
  name: string,
  kind: string,
  mode: number,
  uid: number,
  gid: number,
  size: number,
  id?: string,
];

/**
 * A snapshot is JSON that lists bundles. A bundle has one folder's entries: a line of JSON rows,
 * then the contents of the rows that name no object of their own.
 */
export function readSnapshot(objects: string, id: string): Snapshot {
  const stored: { roots: string[]; skipped: string[]; bundles: { folder: string; id: string }[] } =
    JSON.parse(readObject(objects, id).toString());
  const snapshot: Snapshot = { roots: stored.roots, skipped: stored.skipped, files: new Map() };
  let cached: { id: string; bytes: Buffer } | undefined;
  const readBundle = (bundle: string): Buffer => {
    if (cached?.id !== bundle) cached = { id: bundle, bytes: readObject(objects, bundle) };
    return cached.bytes;
  };

  for (const bundle of stored.bundles) {
    const bytes = readBundle(bundle.id);
    let offset = bytes.indexOf("\n") + 1;
    const rows: Row[] = JSON.parse(bytes.toString("utf8", 0, offset));
    for (const [name, kind, mode, , , size, large] of rows) {
      const path = join(bundle.folder, name);
      const start = offset;
      if (!large) offset += size;
      if (kind !== "file" && kind !== "link" && kind !== "folder") {
        snapshot.skipped.push(path);
        continue;
      }
      const version: Version = { kind, id: "", size, mode: mode & 0o777, mtime: Date.now() };
      snapshot.files.set(kind === "folder" ? `${path}/` : path, async () => {
        if (kind === "folder") return { version, content: NO_BYTES };
        if (large && size > SMALL_BYTES) return readLarge(objects, large, version);
        const content = large
          ? readObject(objects, large)
          : readBundle(bundle.id).subarray(start, start + size);
        return { version: { ...version, id: blobId(content) }, content };
      });
    }
  }
  return snapshot;
}

/** An object's name is its SHA-256 and its size. */
function readObject(objects: string, id: string): Buffer {
  const file = join(objects, id);
  const bytes = inspect(file) && readFileSync(file);
  if (!bytes || !id.startsWith(createHash("sha256").update(bytes).digest("hex")))
    throw damaged(file);
  return bytes;
}

async function readLarge(objects: string, id: string, version: Version): Promise<Item> {
  const file = join(objects, id);
  const hash = createHash("sha256");
  for await (const chunk of inspect(file) ? streamFile(file) : []) hash.update(chunk);
  if (!id.startsWith(hash.digest("hex"))) throw damaged(file);
  return { version: { ...version, id: await blobIdOfFile(file, version.size) }, content: { file } };
}

function damaged(file: string): SandboxError {
  return new SandboxError(
    `The snapshot is damaged: ${file} is missing or altered. Nothing was changed.`,
  );
}
