import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import { hasSettled } from "../fs/scan.ts";

const GROUP_SIZE = 256;

/** Splits a large folder by a hash of each name, so that one new file changes one group. */
export function share(names: string[]): string[][] {
  if (names.length <= GROUP_SIZE) return names.length > 0 ? [names] : [];
  const groups = Array.from(
    { length: 2 ** Math.ceil(Math.log2(names.length / GROUP_SIZE)) },
    (): string[] => [],
  );
  for (const name of names) {
    let sum = 0;
    for (let at = 0; at < name.length; at++) sum = Math.imul(sum ^ name.charCodeAt(at), 0x01000193);
    groups[(sum >>> 8) % groups.length]?.push(name);
  }
  return groups;
}

/** A digest of what is `seen` at each name. It is empty while a file is too new for its change time to be relied on. */
export function stampOf(
  names: readonly string[],
  seen: readonly (Stats | undefined)[],
  now: number,
): string {
  const text = names.filter((_, at) => seen[at]).join("/");
  const bytes = Buffer.allocUnsafe(seen.length * 32 + text.length * 2);
  let at = 0;
  for (const stats of seen) {
    if (!stats) continue;
    // A folder's own times follow its content, which other bundles hold.
    const isFolder = stats.isDirectory();
    if (!isFolder && !hasSettled(stats.ctimeMs, now)) return "";
    at = bytes.writeDoubleLE(isFolder ? stats.mode : stats.ctimeMs, at);
    at = bytes.writeDoubleLE(isFolder ? stats.uid : stats.mtimeMs, at);
    at = bytes.writeDoubleLE(isFolder ? stats.gid : stats.size, at);
    at = bytes.writeDoubleLE(isFolder ? 0 : stats.ino, at);
  }
  return hash("sha1", bytes.subarray(0, at + bytes.write(text, at, "utf16le")), "base64url");
}
