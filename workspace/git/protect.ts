import { dirname, join, resolve } from "node:path";
import type { Env } from "../../common/paths.ts";
import { inspect, isWithinAny, peek, realPath } from "../fs/paths.ts";
import { list } from "../fs/scan.ts";
import { homeOf } from "../layout/roots.ts";
import { parseConfig, type Setting } from "./config.ts";
import { hookSettings } from "./hook-managers.ts";
import { linkedWorkTree, type Repo } from "./layout.ts";

/** A path that decides what the host's git runs, and what to put there if it is missing. */
export interface Sensitive {
  path: string;
  /** A mount needs something to cover. Unset: leave it missing. */
  filler?: { folder: true } | { text: string };
}

const FOLDER = { folder: true } as const;
const EMPTY = { text: "" };
const NAMES_A_PATH =
  /hookspath|\[\s*include|fsmonitor|clean|smudge|process|textconv|command|driver|program|external/i;
const NAMES_A_PROGRAM =
  /\.(fsmonitor|clean|smudge|process|textconv|(ssh)?command|driver|program|external)$/;

/** Everything in the git folders of `repos` that must stay as it is for git on the host to be safe. */
export function sensitivePaths(
  repos: readonly Repo[],
  gitDirs: readonly string[],
  writable: readonly string[],
): Sensitive[] {
  const checkedOut = repos.flatMap(({ gitDir, commonDir }) => [gitDir, commonDir]);
  // A submodule that is not checked out now can be later. A bare repository among the files is only checked afterwards.
  const owned = gitDirs.filter(
    (folder) => isWithinAny(checkedOut, folder) || writable.includes(folder),
  );
  return [
    ...[...new Set([...checkedOut, ...owned])].flatMap((folder) => gitDirPaths(folder, writable)),
    ...repos
      .filter(({ workTree, gitDir }) => gitDir !== join(workTree, ".git"))
      .map(({ workTree }) => ({ path: join(workTree, ".git") })),
  ];
}

/** The user's own git config files, and all that they and the config of `repos` name: includes, hooks and programs. */
export function configuredPaths(repos: readonly Repo[], env: Env): Sensitive[] {
  const home = homeOf(env);
  const shared = [
    env.GIT_CONFIG_GLOBAL || join(home, ".gitconfig"),
    join(userGitFolder(env), "config"),
    "/etc/gitconfig",
  ];
  const parsed = new Map<string, Setting[] | undefined>();

  function named(file: string, workTree: string, depth: number): Sensitive[] {
    if (!parsed.has(file)) {
      const text = peek(file) ?? "";
      parsed.set(file, NAMES_A_PATH.test(text) ? parseConfig(text) : []);
    }
    return (parsed.get(file) ?? []).flatMap(([key, written]): Sensitive[] => {
      const value = written.replace(/^~(?=\/)/, home);
      if (value === "") return [];
      if (key === "core.hookspath") return hookPaths(resolve(workTree, value));
      if (/^include(if\..*)?\.path$/.test(key) && depth < 10) {
        const path = resolve(dirname(file), value);
        return [{ path, filler: EMPTY }, ...named(path, workTree, depth + 1)];
      }
      const words = NAMES_A_PROGRAM.test(key)
        ? value.split(/[\s"';]+/).map((word) => resolve(workTree, word))
        : [];
      return words.filter((path) => inspect(realPath(path))?.isFile()).map((path) => ({ path }));
    });
  }

  const inRepos = repos.flatMap(({ workTree, gitDir, commonDir }) =>
    [...shared, join(commonDir, "config"), join(gitDir, "config.worktree")].flatMap((file) =>
      named(file, workTree, 0),
    ),
  );
  return [...[...shared, ...repos.flatMap(hookSettings)].map((path) => ({ path })), ...inRepos];
}

export function userGitFolder(env: Env): string {
  return join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "git");
}

/** The part of the environment that `configuredPaths` reads. */
export function gitVariables({ HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL }: Env): Env {
  return { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL };
}

function gitDirPaths(folder: string, writable: readonly string[]): Sensitive[] {
  const workTree = linkedWorkTree(folder);
  // Another checkout's HEAD and index are not this run's business, and `git gc` inside would prune them.
  if (workTree && !isWithinAny(writable, workTree)) return [{ path: folder }];
  const config = peek(join(workTree ? dirname(dirname(folder)) : folder, "config")) ?? "";
  const own: Sensitive[] = [
    // Git reads config and hooks from wherever `commondir` says. "./" says: from here, as with no such file.
    { path: join(folder, "commondir"), filler: { text: "./\n" } },
    {
      path: join(folder, "config.worktree"),
      filler: /worktreeconfig/i.test(config) ? EMPTY : undefined,
    },
  ];
  if (workTree) return [...own, { path: join(folder, "gitdir") }];
  return [
    ...own,
    { path: join(folder, "config"), filler: EMPTY },
    { path: join(folder, "info"), filler: FOLDER },
    ...hookPaths(join(folder, "hooks")),
  ];
}

/** A hooks folder, and the scripts that its symlinks lead to. Husky's folder `_` runs the scripts beside it. */
function hookPaths(folder: string): Sensitive[] {
  const links = (list(folder)?.special ?? []).filter((entry) => entry.isSymbolicLink());
  return [
    { path: folder, filler: FOLDER },
    ...(folder.endsWith("/_") ? [{ path: dirname(folder), filler: FOLDER }] : []),
    ...links.map(({ name }) => ({ path: join(folder, name), filler: EMPTY })),
  ];
}
