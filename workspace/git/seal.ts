import { constants, readlinkSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { inspect, native, peek } from "../fs/paths.ts";
import type { Tree } from "../fs/scan.ts";
import { namesIn } from "../state/folders.ts";

/** What a git folder held before the run, so that what the agent added can be told from the user's own. */
export const sealSchema = z.object({
  /** By name in the folder: a file's text, or `-> target` for a symlink. */
  files: z.record(z.string(), z.string()),
  /** A stamp for each hook. Unset: a mount protects them. */
  hooks: z.record(z.string(), z.string()).optional(),
  /** The targets of the symlinks in it, by path. */
  symlinks: z.record(z.string(), z.string()),
  index: z.string(),
});
export type Seal = z.output<typeof sealSchema>;

/** For a git folder that the run made: nothing in it is trusted. */
export const NO_SEAL: Seal = { files: {}, hooks: {}, symlinks: {}, index: "" };

export const CONFIGS = ["config", "config.worktree"];
export const STEPS = [
  "rebase-merge/git-rebase-todo",
  "rebase-merge/strategy",
  "sequencer/todo",
  "sequencer/opts",
];

export function sealOf(gitDir: string, tree: Tree, hooksAreMounted: boolean): Seal {
  const files = [...CONFIGS, ...STEPS, "commondir", "hooks"].flatMap((name) => {
    const state = stateOf(join(gitDir, name));
    return state === undefined ? [] : [[name, state]];
  });
  const hooks = hooksAreMounted ? undefined : namesIn(join(gitDir, "hooks"));
  return {
    files: Object.fromEntries(files),
    hooks:
      hooks &&
      Object.fromEntries(hooks.map((name) => [name, stampOf(join(gitDir, "hooks", name))])),
    symlinks: Object.fromEntries(
      symlinksIn(gitDir, tree).map((path) => [path, stateOf(path) ?? ""]),
    ),
    index: stampOf(join(gitDir, "index")),
  };
}

/** The symlinks in a git folder, as far as `tree` has it. Hooks, and the git folders nested in it, are checked apart. */
export function symlinksIn(gitDir: string, tree: Tree, folder: string = gitDir): string[] {
  return (tree.get(folder)?.special ?? []).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (folder === gitDir && entry.isDirectory() && /^(hooks|modules|worktrees)$/.test(entry.name))
      return [];
    if (entry.isSymbolicLink()) return [path];
    return entry.isDirectory() ? symlinksIn(gitDir, tree, path) : [];
  });
}

export function stateOf(path: string): string | undefined {
  const stats = inspect(path);
  if (!stats || stats.isDirectory()) return undefined;
  return stats.isSymbolicLink()
    ? `-> ${readlinkSync(native(path))}`
    : (peek(path, constants.O_NOFOLLOW) ?? "\0");
}

export function stampOf(path: string): string {
  const stats = inspect(path);
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "";
}
