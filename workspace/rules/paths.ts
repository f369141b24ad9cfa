// What the host refuses from a checkout, and what it holds until `apply`.
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { foldPath, isInGitFolder, nameOf } from "../fs/names.ts";
import { decodeName, foldersBetween, inspect, isWithin, realPath } from "../fs/paths.ts";
import type { Tree } from "../fs/tree.ts";
import type { Item } from "../fs/version.ts";

/** Paths that a tool on the host runs or obeys without being asked, each with the reason. */
const RUNS_UNASKED: readonly [RegExp, string][] = [
  [
    /\/(\.envrc(\.(?!example|sample)\w+)?|\.autoenv(\.zsh)?|\.?mise(\.\w+)?\.toml|\.rvmrc)$|\/(\.direnv|\.mise|\.config\/mise)(\/.+)?$|\/mise\/config[^/]*\.toml$/,
    "it runs when a shell enters the folder",
  ],
  [
    /\/\.(vscode|zed)(\/(tasks|settings|launch|mcp)\.json)?$|\.code-workspace$|\/\.(idea|run)(\/.+\.xml)?$/,
    "editor tasks and settings can run commands",
  ],
  [
    /\/\.(nvim\.lua|nvimrc|exrc|lvimrc|dir-locals\.el|gdbinit|lldbinit)$/,
    "an editor or debugger runs it on opening the folder",
  ],
  [/\/\.devcontainer(\.json|(\/.+)?\/devcontainer\.json)?$/, "it can run commands on the host"],
  [
    /\/\.(claude|codex|gemini|qwen|cursor|opencode|continue|kiro|agents|openhands|vibe|amp|hermes|omnigent|openclaw|cline|clinerules|windsurf|devin|junie|copilot|factory|roo|sandbox)(\/(?!worktrees\/|plans\/).+)?$|\/(\.?mcp|opencode)\.jsonc?$|\/\.github\/(hooks|copilot)(\/.+)?$/,
    "agent settings can name hooks and servers to run",
  ],
  [
    /\/\.(husky|githooks|lefthook)(\/.+)?$|\/(\.pre-commit-config|\.?lefthook(-local)?)\.(ya?ml|toml|jsonc?)$|\/(\.huskyrc|husky\.config|\.overcommit|\.lintstagedrc|lint-staged\.config|\.simple-git-hooks)[^/]*$/,
    "git hooks run it",
  ],
];

/** In a bare repository, these hold data. All else there can decide what git runs. */
const GIT_DATA = /^(objects\/(?!info\/)|refs\/|logs\/|packed-refs$)/;

/** Why a file would run on the host without being asked, judging by its path. */
export function whyRunsUnasked(path: string): string | undefined {
  const folded = `/${foldPath(path)}`;
  return RUNS_UNASKED.find(([pattern]) => pattern.test(folded))?.[1];
}

/** Why a change would reach git's config or hooks, in any repository. */
export function whyReachesGit(tree: Tree, path: string, next?: Item): string | undefined {
  if (isInGitFolder(path)) return "it is in git's own folder";
  const place = tree.locate(path);
  const bare = [tree.root, ...foldersBetween(tree.root, place)].find(isGitFolder);
  if (!bare) {
    return next && isHeadFile(path, next) ? "it would make its folder a git repository" : undefined;
  }
  const isData = path.endsWith("/") || GIT_DATA.test(foldPath(relative(bare, place)));
  return isData && next?.version.kind !== "link" ? undefined : "it is in git's own folder";
}

/** Why a symlink may not be made: it leads out of the tree, or into git's folder. */
export function whyBadLink(
  tree: Tree,
  path: string,
  { version, content }: Item,
): string | undefined {
  if (version.kind !== "link" || !Buffer.isBuffer(content)) return undefined;
  const target = decodeName(content);
  // After a name, `..` leads elsewhere as soon as that name becomes a symlink.
  const climbsLater = target
    .replace(/^(\.\.?(\/+|$))*/, "")
    .split("/")
    .includes("..");
  const place = isAbsolute(target) ? resolve(target) : resolve(dirname(tree.locate(path)), target);
  const ends = [place, realPath(place)];
  if (climbsLater || !ends.every((end) => isWithin(tree.root, end))) {
    return "it is a symlink that leads out of the project";
  }
  const reachesGit = ends.some((end) => isInGitFolder(relative(tree.root, end)));
  return reachesGit ? "it is a symlink into git's own folder" : undefined;
}

/** Whether git would take this folder for a repository's own. */
export function isGitFolder(folder: string): boolean {
  const has = (name: string): boolean => inspect(`${folder}/${name}`) !== undefined;
  return has("HEAD") && (has("commondir") || (has("objects") && has("refs")));
}

/** Git takes no folder for a repository without such a file. */
function isHeadFile(path: string, { version, content }: Item): boolean {
  if (foldPath(nameOf(path)) !== "head") return false;
  if (version.kind === "link" || !Buffer.isBuffer(content)) return true;
  return /^(ref:|[0-9a-f]{40})/i.test(content.toString("latin1", 0, 40));
}
