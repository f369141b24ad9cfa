import { SandboxError } from "../../common/errors.ts";
import { type Store, sizeOf } from "./store.ts";

/** The state of some folders at one moment. It is stored as JSON under its own hash, which vouches for its shape. */
export interface Snapshot {
  version: 1;
  roots: string[];
  /** Folders that were left out. */
  skipped: string[];
  bundles: Bundle[];
}

/** A folder's entries, or a share of a large folder's, with the content of the small files. */
export interface Bundle {
  folder: string;
  /** A digest of the entries' inodes, sizes and times. While it is the same, so is the bundle. Empty: unknown. */
  stamp: string;
  id: string;
  /** The ids of its large files, each by a stamp of its own. */
  large: Record<string, string>;
}

/** `special` is a pipe, socket or device. `unreadable` is there, but we may not read it. */
export type Kind = "file" | "folder" | "link" | "special" | "unreadable";

export interface Entry {
  name: string;
  kind: Kind;
  mode: number;
  uid: number;
  gid: number;
  /** Of a file's content or a symlink's target. */
  size: number;
  /** Where those bytes are: the whole object `id`, or from `offset` in it. */
  id: string;
  offset?: number;
}

type Row = [
  name: string,
  kind: Kind,
  mode: number,
  uid: number,
  gid: number,
  size: number,
  id?: string,
];

export interface Item {
  about: Pick<Entry, "name" | "mode" | "uid" | "gid">;
  kind: Kind;
  /** The bytes, or a large file's id. */
  content: Buffer | string;
}

/** One line of JSON rows, then the small contents in the same order. */
export function packBundle(items: readonly Item[]): Buffer {
  const rows = items.map(
    ({ about: { name, mode, uid, gid }, kind, content }): Row =>
      typeof content === "string"
        ? [name, kind, mode, uid, gid, sizeOf(content), content]
        : [name, kind, mode, uid, gid, content.length],
  );
  const contents = items
    .map(({ content }) => content)
    .filter((content) => typeof content !== "string");
  return Buffer.concat([Buffer.from(`${JSON.stringify(rows)}\n`), ...contents]);
}

export function readBundle(store: Store, id: string): Entry[] {
  const bytes = store.read(id);
  let next = bytes.indexOf("\n") + 1;
  const rows: Row[] = JSON.parse(bytes.toString("utf8", 0, next));
  return rows.map(([name, kind, mode, uid, gid, size, large]) => {
    if (large) return { name, kind, mode, uid, gid, size, id: large };
    next += size;
    return { name, kind, mode, uid, gid, size, id, offset: next - size };
  });
}

export function contentOf(store: Store, { id, offset = 0, size }: Entry): Buffer {
  return store.read(id).subarray(offset, offset + size);
}

export function saveSnapshot(store: Store, snapshot: Snapshot): string {
  return store.put(Buffer.from(JSON.stringify(snapshot)));
}

export function loadSnapshot(store: Store, id: string): Snapshot {
  const snapshot: Snapshot = JSON.parse(store.read(id).toString());
  if (snapshot.version !== 1)
    throw new SandboxError("A later release took this snapshot.", { fix: "Upgrade sandbox." });
  return snapshot;
}

export function objectsOf({ bundles }: Snapshot): string[] {
  return bundles.flatMap(({ id, large }) => [id, ...Object.values(large)]);
}
