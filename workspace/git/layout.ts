import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { inspect, isWithin, peek, realPath } from "../fs/paths.ts";
import type { Tree } from "../fs/scan.ts";
import { namesIn } from "../state/folders.ts";

/** Where one checkout keeps its parts. All are real paths. */
export const repoSchema = z.object({
  workTree: z.string(),
  /** Holds `HEAD` and the index. */
  gitDir: z.string(),
  /** Holds objects, refs, config and hooks. It differs from `gitDir` in a linked worktree. */
  commonDir: z.string(),
});
export type Repo = z.output<typeof repoSchema>;

/** The checkout whose top is `workTree`, as its `.git` describes it. */
export function repoAt(workTree: string): Repo | undefined {
  const entry = join(workTree, ".git");
  const pointer = /^gitdir: (.*?)[\r\n]*$/s.exec(peek(entry) ?? "")?.[1];
  const gitDir = pointer ? follow(workTree, pointer) : realPath(entry);
  return inspect(join(gitDir, "HEAD"))
    ? { workTree, gitDir, commonDir: commonDirOf(gitDir) }
    : undefined;
}

/** The checkout that git would find from a folder above this one. */
export function repoAbove(folder: string): Repo | undefined {
  const parent = dirname(folder);
  return parent === folder ? undefined : (repoAt(parent) ?? repoAbove(parent));
}

function commonDirOf(gitDir: string): string {
  const pointer = peek(join(gitDir, "commondir"))?.replace(/[\r\n]+$/, "");
  return pointer ? follow(gitDir, pointer) : gitDir;
}

/** The checkouts in a tree, and every folder that git would take for a repository, bare ones included. */
export function findRepos(tree: Tree): { repos: Repo[]; gitDirs: string[] } {
  const repos: Repo[] = [];
  const gitDirs = new Set<string>();
  for (const [folder, { names }] of tree) {
    for (const name of names) {
      if (name.length !== 4) continue;
      // Some file systems ignore letter case.
      const lower = name.toLowerCase();
      const repo = lower === ".git" ? repoAt(folder) : undefined;
      if (repo) repos.push(repo);
      if (lower === "head" && isGitDir(folder)) gitDirs.add(folder).add(commonDirOf(folder));
    }
  }
  for (const { gitDir, commonDir } of repos) gitDirs.add(gitDir).add(commonDir);
  return { repos, gitDirs: [...gitDirs] };
}

/**
 * Whether a repository outside the project names this checkout as its own. A `.git` file alone proves nothing:
 * an agent could have written it, to get another repository mounted in the next run.
 */
export function pointsBack({ workTree, gitDir, commonDir }: Repo): boolean {
  if (gitDir !== commonDir) {
    return dirname(gitDir) === join(commonDir, "worktrees") && linkedWorkTree(gitDir) === workTree;
  }
  const named = /^\s*worktree\s*=\s*"?(.*?)"?\s*$/m.exec(peek(join(gitDir, "config")) ?? "")?.[1];
  return named !== undefined && !isWithin(workTree, gitDir) && follow(gitDir, named) === workTree;
}

/** The checkout that a folder in `.git/worktrees` belongs to. */
export function linkedWorkTree(gitDir: string): string | undefined {
  const pointer =
    basename(dirname(gitDir)) === "worktrees" ? peek(join(gitDir, "gitdir"))?.trim() : undefined;
  return pointer ? realPath(dirname(resolve(gitDir, pointer))) : undefined;
}

/** The checkouts that share a repository with `repo`, each with the branch it is on. */
export function otherCheckouts({ gitDir, commonDir }: Repo): (Repo & { branch?: string })[] {
  const linked = namesIn(join(commonDir, "worktrees")).map((name) =>
    join(commonDir, "worktrees", name),
  );
  return [commonDir, ...linked].flatMap((folder) => {
    const workTree = folder === commonDir ? dirname(folder) : linkedWorkTree(folder);
    const other = workTree && folder !== gitDir ? repoAt(workTree) : undefined;
    return other?.gitDir === folder
      ? [{ ...other, branch: /^ref: (.+)/.exec(peek(join(folder, "HEAD")) ?? "")?.[1] }]
      : [];
  });
}

function isGitDir(folder: string): boolean {
  const common = commonDirOf(folder);
  return (
    inspect(join(folder, "HEAD"))?.isDirectory() === false &&
    ["objects", "refs"].every((name) => inspect(join(common, name)))
  );
}

/** Resolves as the kernel does: `link/..` is the parent of the link's target. */
function follow(from: string, pointer: string): string {
  return realPath(pointer.startsWith("/") ? pointer : `${from}/${pointer}`);
}
