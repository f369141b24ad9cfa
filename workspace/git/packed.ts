import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect, peek } from "../fs/paths.ts";
import type { Tree } from "../fs/scan.ts";
import type { Found, Shortcut } from "../snapshot/survey.ts";
import type { Repo } from "./layout.ts";
import { openGit } from "./run.ts";
import { attributesOf } from "./tracked.ts";

/** Below this many files, reading them is quicker than starting git. */
const WORTHWHILE_FILES = 1000;
/** Attributes that can change a file's bytes and keep its size. Line-ending conversion always changes the size. */
const CONVERTS = /\b(filter=(?!lfs\b)|ident\b|working-tree-encoding)/;
const LFS_POINTER_BYTES = 1024;
/** Offsets in an index entry. */
const AT = { ctime: 0, inode: 20, size: 36, id: 40, flags: 60, name: 62 };

/**
 * Gets the content of unchanged files from git's packs: one sequential read, where the files would be a seek each.
 * A file counts as unchanged when its inode, size and change time are exactly the index's. `undefined`: read them all.
 */
export async function packedContent(
  repo: Repo,
  tree: Tree,
  userAttributes: string,
): Promise<Shortcut | undefined> {
  const file = join(repo.gitDir, "index");
  const stats = inspect(file);
  if (!stats?.isFile() || stats.size < WORTHWHILE_FILES * AT.name) return undefined;
  const config = peek(join(repo.commonDir, "config")) ?? "";
  const attributes = `${attributesOf(repo, tree)}\n${peek(userAttributes) ?? ""}`;
  if (CONVERTS.test(attributes) || /objectformat|attributesfile/i.test(config)) return undefined;
  const least = attributes.includes("filter=") ? LFS_POINTER_BYTES : 0;
  const index = readFileSync(file);
  const offsets = entriesByInode(index);
  const git = await openGit(repo);

  function idOf({ inode, size, changed }: Found): string | undefined {
    const at = offsets.get(inode % 2 ** 32);
    if (at === undefined || size <= least || changed >= (stats?.mtimeMs ?? 0)) return undefined;
    const indexed =
      index.readUInt32BE(at + AT.ctime) * 1e3 + index.readUInt32BE(at + AT.ctime + 4) / 1e6;
    return indexed === changed && index.readUInt32BE(at + AT.size) === size
      ? index.toString("hex", at + AT.id, at + AT.flags)
      : undefined;
  }

  return async (files) => {
    const ids = files.map(idOf);
    const asked = files.filter((_, at) => ids[at]);
    const input = `${ids.filter(Boolean).join("\n")}\n`;
    const output = await git(["cat-file", "--batch=%(objectsize)", "--buffer"], input).catch(
      () => undefined,
    );
    const contents = new Map<Found, Buffer>();
    if (!output) return contents;
    let at = 0;
    for (const one of asked) {
      const start = output.indexOf(10, at) + 1;
      // Not a number: the object is missing, as in a partial clone.
      const size = Number(output.toString("latin1", at, start));
      at = Number.isNaN(size) ? start : start + size + 1;
      if (size === one.size) contents.set(one, output.subarray(start, start + size));
    }
    return contents;
  };
}

/** Where each entry of an index of version 2, 3 or 4 begins. A damaged index throws or matches nothing. */
function entriesByInode(index: Buffer): Map<number, number> {
  const offsets = new Map<number, number>();
  const isPadded = index.readUInt32BE(4) < 4;
  for (let left = index.readUInt32BE(8), at = 12; left > 0; left--) {
    offsets.set(index.readUInt32BE(at + AT.inode), at);
    let name = at + AT.name + (index.readUInt16BE(at + AT.flags) & 0x4000 ? 2 : 0);
    // Version 4 begins each name with a number, in bytes whose top bit says that more follow.
    if (!isPadded) while (index.readUInt8(name++) & 0x80);
    const end = index.indexOf(0, name);
    if (end < 0) break;
    at = isPadded ? at + ((end - at + 8) & ~7) : end + 1;
  }
  return offsets;
}
