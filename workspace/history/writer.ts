import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { type Expected, replace } from "../fs/replace.ts";
import { inTemporaryFolder } from "../fs/temporary.ts";
import { ChangedMeanwhile, type Found, type Tree } from "../fs/tree.ts";
import { type Item, isExecutable, isText, type Version, withContent } from "../fs/version.ts";
import { plainGit } from "../git/run.ts";
import type { Journal } from "./journal.ts";

const debug = debugLog("workspace");

const FAILURES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk is full",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the file system is read-only",
  ENAMETOOLONG: "its path is too long for the system",
  ENOSYS: "the file system has no such kind of file",
  EILSEQ: "the file system does not take its name",
  EEXIST: "something else has its name, or that of a folder above it, perhaps in other letter case",
  ENOTEMPTY: "it is not empty",
};

/**
 * The one way in which a file of the user's is changed: the old version is stored and the change
 * is on record before it is made. Returns the new stamp.
 */
export async function writeOnHost(
  journal: Journal,
  tree: Tree,
  path: string,
  change: { current?: Found; next?: Item; call?: string },
): Promise<string> {
  const { current, next, call } = change;
  if (current?.version.kind === "file" && next) tree.assertWritable(path);
  const wasStored = current === undefined || journal.versions.has(current.version.id);
  const versions = { before: current?.version, after: next?.version };
  try {
    const expected = current && (await storeOldVersion(journal, tree, path, current));
    return await journal.record({ type: "file", root: tree.root, path, ...versions, call }, () =>
      replace(tree, path, expected, next),
    );
  } catch (error) {
    // It may be a second name of the user's file, which is staying.
    if (!wasStored && current.version.id) journal.versions.remove(current.version.id);
    throw error;
  }
}

async function storeOldVersion(
  journal: Journal,
  tree: Tree,
  path: string,
  current: Found,
): Promise<Expected> {
  const { stat, version, content } = current;
  await journal.versions.put(current, true);
  if (Buffer.isBuffer(content)) return { stamp: stat.stamp, id: version.id };
  // Giving a file a second name changes its stamp.
  const now = tree.stat(path);
  if (now?.mtime !== stat.mtime || now.size !== stat.size) throw new ChangedMeanwhile();
  return { stamp: now.stamp, id: version.id };
}

/**
 * The agent's version with the mode that it gets on the host, where only its executable bit counts.
 */
export function withHostMode({ version, content }: Item, current?: Version): Item {
  const isPrivate = (version.mode & 0o044) === 0;
  const fresh = isPrivate ? 0o600 : 0o666 & ~readUmask();
  const mode = current?.kind === "file" ? current.mode : fresh;
  const readers = (mode & 0o444) >> 2;
  const isKept = current?.kind === "file" && isExecutable(current) === isExecutable(version);
  const toggled = isExecutable(version) ? mode | readers : mode & ~0o111;
  // A sandbox on another machine has another clock.
  const mtime = Math.max(0, Math.min(version.mtime, Date.now()));
  return { content, version: { ...version, mode: isKept ? mode : toggled, mtime } };
}

/** Joins the changes that two text files have made to a third. `undefined`: they conflict. */
export async function mergeText(base: Item, ours: Item, theirs: Item): Promise<Item | undefined> {
  if ([base, ours, theirs].some(({ version }) => version.kind !== "file")) return undefined;
  const hasSameMode = isExecutable(base.version) === isExecutable(theirs.version);
  const mode = hasSameMode ? ours.version.mode : theirs.version.mode;
  const version = { ...ours.version, mode, mtime: Date.now() };
  const unchanged = (one: Item): boolean => one.version.id === base.version.id;
  if (unchanged(theirs) || ours.version.id === theirs.version.id) return { ...ours, version };
  if (unchanged(ours)) return { ...theirs, version: { ...theirs.version, mode } };

  const texts = [ours.content, base.content, theirs.content];
  if (!texts.every(isText)) return undefined;
  return inTemporaryFolder(async (folder) => {
    for (const [at, text] of texts.entries()) writeFileSync(join(folder, String(at)), text);
    const merged = await plainGit(["merge-file", "--stdout", "0", "1", "2"], folder, {
      env: { GIT_DIR: "/dev/null" },
    }).catch(debug.dropped("merge a file"));
    return merged && withContent(version, merged);
  });
}

/** Why a file could not be read or written, in words for the user. */
export function describeFailure(error: unknown): string {
  const message = messageOf(error);
  const code = codeOf(error) ?? /^E[A-Z]+/.exec(message)?.[0] ?? "";
  return FAILURES[code] ?? oneLine(message, 300);
}

let umask: number | undefined;

function readUmask(): number {
  if (umask !== undefined) return umask;
  // Node can read the mask only by setting it for a moment, which other threads would see.
  const status = process.platform === "linux" ? readFileSync("/proc/self/status", "utf8") : "";
  const digits = /^Umask:\s*(\d+)/m.exec(status)?.[1];
  umask = digits ? Number.parseInt(digits, 8) : process.umask();
  return umask;
}
