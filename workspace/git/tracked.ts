import { basename, join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { messageOf } from "../../common/errors.ts";
import { decodeName, foldersBetween, inspect, isWithin, peek, peekBytes } from "../fs/paths.ts";
import type { Tree } from "../fs/scan.ts";
import { namesIn } from "../state/folders.ts";
import type { Repo } from "./layout.ts";
import { type Git, openGit, PATIENCE_MS } from "./run.ts";

/** For more than these, git is quicker than a search of the index for each. */
const SEARCHED_NAMES = 8;

export interface Tracked {
  path: string;
  /** Whether git already looks away from its file: the index's skip-worktree bit. */
  frozen: boolean;
}

/** The files at or below `paths` that a checkout tracks. */
export async function trackedAmong(repo: Repo, paths: readonly string[]): Promise<Tracked[]> {
  const own = paths.filter((path) => isWithin(repo.workTree, path) && path !== repo.workTree);
  const git = own.length > 0 && mayTrack(repo, own) ? await readableIndex(repo) : undefined;
  // A long list would pass the limit on arguments.
  const named =
    own.length > 500 ? [] : own.map((path) => `:(literal)${relative(repo.workTree, path)}`);
  const wanted = new Set(own);
  return fields(await git?.(["ls-files", "-v", "-z", "--", ...named]))
    .map((line) => ({ path: join(repo.workTree, line.slice(2)), frozen: /^s/i.test(line) }))
    .filter(
      ({ path }) =>
        wanted.has(path) || foldersBetween(repo.workTree, path).some((above) => wanted.has(above)),
    );
}

/** The tracked files that LFS or git-crypt stores in another form. */
export async function filtered(repo: Repo, tree: Tree): Promise<string[]> {
  const git = /filter=(lfs|git-crypt)/.test(attributesOf(repo, tree))
    ? await readableIndex(repo)
    : undefined;
  return fields(
    await git?.([
      "ls-files",
      "-t",
      "--stage",
      "-z",
      "--",
      ":(attr:filter=lfs)",
      ":(attr:filter=git-crypt)",
    ]),
  )
    .filter((line) => /^H 100\d+ \w+ 0\t/.test(line))
    .map((line) => join(repo.workTree, line.slice(line.indexOf("\t") + 1)));
}

/** The text of all of a checkout's attribute files. */
export function attributesOf({ workTree, commonDir }: Repo, tree: Tree): string {
  return [...tree]
    .filter(([folder, { names }]) => isWithin(workTree, folder) && names.includes(".gitattributes"))
    .map(([folder]) => join(folder, ".gitattributes"))
    .concat(join(commonDir, "info", "attributes"))
    .map((path) => peek(path))
    .join("\n");
}

/** Makes git take tracked files as unchanged, whatever it finds there, or stop doing so. */
export async function freeze(repo: Repo, paths: readonly string[], on: boolean): Promise<void> {
  if (paths.length === 0) return;
  const git = await openGit(repo, PATIENCE_MS);
  const names = paths.map((path) => `${relative(repo.workTree, path)}\0`).join("");
  // An editor's own git often holds the index's lock for a moment.
  for (let attempt = 1; ; attempt++) {
    try {
      await git(
        ["update-index", on ? "--skip-worktree" : "--no-skip-worktree", "-z", "--stdin"],
        names,
      );
      return;
    } catch (error) {
      if (attempt === 10 || !messageOf(error).includes("index.lock")) throw error;
      await setTimeout(100);
    }
  }
}

/** The folders that a checkout's index lists as repositories of their own. `git status` runs git in each. */
export async function gitlinks(repo: Repo): Promise<string[]> {
  const lines =
    (await (await readableIndex(repo))?.(["ls-files", "--stage", "-z"]))?.toString("latin1") ?? "";
  return Array.from(`\0${lines}`.matchAll(/[\0]160000 [^\t]+\t([^\0]+)/g), ([, name = ""]) =>
    join(repo.workTree, decodeName(Buffer.from(name, "latin1"))),
  );
}

/** False only where the index spells out its paths and holds none of these names. That saves most runs a start of git. */
function mayTrack({ gitDir }: Repo, paths: readonly string[]): boolean {
  const names = [...new Set(paths.map((path) => basename(path)))];
  if (names.length > SEARCHED_NAMES || names.some((name) => /[^ -~]/.test(name))) return true;
  const index = peekBytes(join(gitDir, "index"), 64 << 20);
  // Version 4 shortens paths, a split index keeps them in another file, and a sparse one ("sdir") leaves some out.
  if (
    !index ||
    (index[7] ?? 4) > 3 ||
    namesIn(gitDir).some((name) => name.startsWith("sharedindex."))
  )
    return true;
  return ["sdir\0\0\0\0", ...names.flatMap((name) => [`${name}\0`, `${name}/`])].some((text) =>
    index.includes(text),
  );
}

async function readableIndex(repo: Repo): Promise<Git | undefined> {
  return inspect(join(repo.gitDir, "index")) ? openGit(repo, PATIENCE_MS) : undefined;
}

function fields(output?: Buffer): string[] {
  return output?.toString().split("\0").filter(Boolean) ?? [];
}
