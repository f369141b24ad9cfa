import { dirname, join } from "node:path";
import { inspect, peek, realPath } from "../fs/paths.ts";
import { namesIn } from "../state/folders.ts";

/** Where one checkout keeps its parts. All are real paths. */
export interface Repo {
  workTree: string;
  /** Holds `HEAD` and the index. */
  gitDir: string;
  /** Holds objects, refs, config and hooks. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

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

/** The branches that other worktrees of the repository have checked out. */
export function branchesInUse({ gitDir, commonDir }: Repo): string[] {
  const linked = namesIn(join(commonDir, "worktrees")).map((name) =>
    join(commonDir, "worktrees", name),
  );
  const isBare = /^\s*bare\s*=\s*true/m.test(peek(join(commonDir, "config")) ?? "");
  return [...(isBare ? [] : [commonDir]), ...linked]
    .filter((folder) => folder !== gitDir)
    .flatMap((folder) => /^ref: (.+)/.exec(peek(join(folder, "HEAD")) ?? "")?.[1] ?? []);
}

/** Resolves as the kernel does: `link/..` is the parent of the link's target. */
function follow(from: string, pointer: string): string {
  return realPath(pointer.startsWith("/") ? pointer : `${from}/${pointer}`);
}
