import { dirname, join, relative, resolve } from "node:path";
import { usageError } from "../../common/errors.ts";
import { locatePaths, packagePath } from "../../common/paths.ts";
import { inspect, isWithin, peekBytes, realPath } from "../fs/paths.ts";
import { SMALL_BYTES } from "../fs/version.ts";
import { repoAbove, repoAt } from "../git/layout.ts";
import { hasSecretName, holdsPassword, isSettingsFile, withoutSecrets } from "../rules/secrets.ts";
import { unmaskMatcher } from "../rules/unmask.ts";
import { namesIn } from "../state/folders.ts";
import {
  credentialPaths,
  type Host,
  isAllowedRoot,
  parseMount,
  projectRoot,
  type Root,
} from "./roots.ts";

export interface LayoutOptions extends Host {
  project: string;
  /** Mount everything as it is. */
  direct?: boolean;
  /** `false`: the sandbox is on another machine, so read-only folders get checkouts too. */
  canMount?: boolean;
  /** Paths, names or globs of secret files that the agent may see. */
  unmask?: readonly string[];
  /** Each is `SRC[:DEST][:ro]`. */
  extraMounts?: readonly string[];
  /** Absolute paths that the host obeys, such as rule packs. Changes to them wait for `apply`. */
  trusted?: readonly string[];
}

/** A folder of which the agent gets a checkout. */
export interface SharedFolder extends Root {
  /** The part that the user named: "" for all of it, or a subfolder of a repository. */
  scope: string;
  /** Where other mounts lie in it, relative to it. */
  mountPoints: string[];
}

/** What one run is given. */
export interface Layout {
  project: string;
  /** The project's comes first. */
  checkouts: SharedFolder[];
  /** What is mounted as it is. */
  binds: Root[];
  /** Our own state and the user's credentials, which never cross. */
  excluded: string[];
  trusted: string[];
}

/** In a read-only folder, this many files are searched for tokens. The rest are judged by name. */
const SEARCHED_FILES = 2000;

/** Checks what the user asked to share, and decides how each part goes in. It changes nothing. */
export function planLayout(options: LayoutOptions): Layout {
  const { env, stateDir, direct, canMount = true, unmask = [], extraMounts = [] } = options;
  const top = projectRoot(options.project, options);
  const project = top.source;
  const extra = extraMounts.map((spec) => parseMount(spec, options));
  const targets = [top, ...extra].map(({ target }) => target);
  const twice = targets.find((target, at) => targets.indexOf(target) < at);
  if (twice)
    throw usageError(
      `Two mounts have the same destination, ${twice}`,
      "Give each --mount its own DEST.",
    );

  const { configFile } = locatePaths(env);
  const ours = [stateDir, dirname(configFile), configFile].map(realPath);
  const sources = [top, ...extra].map(({ source }) => source);
  // A copy of this tool in the project is what starts the next run.
  const trusted = [resolve(packagePath()), ...(options.trusted ?? [])]
    .map(realPath)
    .filter((path) => !sources.some((source) => isWithin(path, source)));
  const excluded = [...ours, ...credentialPaths(env)].filter((path) => !isWithin(path, project));
  if (direct)
    return {
      project,
      checkouts: [],
      binds: [top, ...gitFolderOf(project), ...extra],
      excluded,
      trusted,
    };

  const isUnmasked = unmaskMatcher(unmask, project);
  const needsCheckout = ({ source, readOnly }: Root): boolean => {
    const isFolder = inspect(source)?.isDirectory() === true;
    if (!isFolder && !canMount) {
      throw usageError(
        `${source} is a file, which another machine cannot mount.`,
        "Share its folder.",
      );
    }
    if (!isFolder || !canMount) return isFolder;
    return (
      !readOnly ||
      excluded.some((path) => isWithin(source, path)) ||
      holdsSecret(source, isUnmasked)
    );
  };
  const folders = [widenToRepository(top, targets, options), ...extra.filter(needsCheckout)];
  const checkouts = folders.map((root, at) => ({
    ...root,
    scope: at === 0 && root.source !== project ? `${relative(root.source, project)}/` : "",
    mountPoints: extra
      .filter(({ target }) => target !== root.target && isWithin(root.target, target))
      .map(({ target }) => relative(root.target, target)),
  }));
  return {
    project,
    checkouts,
    binds: extra.filter((root) => !folders.includes(root)),
    excluded,
    trusted,
  };
}

/** Git needs all of a repository. One of dotfiles in the home folder is not the project's. */
function widenToRepository(top: Root, targets: readonly string[], host: Host): Root {
  const outer = repoAt(top.source) ? undefined : repoAbove(top.source)?.workTree;
  if (!outer || targets.includes(outer) || !isAllowedRoot(outer, host)) return top;
  return { source: outer, target: outer, readOnly: false };
}

/** The repository of a linked worktree or a submodule, which lies outside it. */
function gitFolderOf(project: string): Root[] {
  const repo = repoAt(project);
  if (!repo || isWithin(project, repo.commonDir) || !pointsBack(repo.gitDir, project)) return [];
  return [{ source: repo.commonDir, target: repo.commonDir, readOnly: false }];
}

/**
 * A `.git` file alone proves nothing: an agent could have written it, to get another repository
 * mounted.
 */
function pointsBack(gitDir: string, project: string): boolean {
  const read = (name: string): string =>
    peekBytes(join(gitDir, name), SMALL_BYTES)?.toString() ?? "";
  const asWorktree = read("gitdir")
    .trim()
    .replace(/\/\.git$/, "");
  const asSubmodule = /^\s*worktree\s*=\s*"?(.*?)"?\s*$/m.exec(read("config"))?.[1];
  return [asWorktree, asSubmodule].some(
    (path) => path && realPath(resolve(gitDir, path)) === project,
  );
}

/** Whether anything in a read-only folder must stay out, so that it cannot simply be mounted. */
function holdsSecret(root: string, isUnmasked: (path: string) => boolean): boolean {
  const folders = [root];
  let searched = 0;
  for (const folder of folders) {
    for (const name of namesIn(folder)) {
      const place = `${folder}/${name}`;
      const path = relative(root, place);
      const stats = inspect(place);
      if (isUnmasked(place) || name === "node_modules") continue;
      if (name === ".git") {
        if (holdsPassword(peekBytes(`${place}/config`, SMALL_BYTES)?.toString() ?? "")) return true;
      } else if (stats?.isDirectory()) folders.push(place);
      else if (stats?.isSocket() || stats?.isFIFO() || hasSecretName(path)) return true;
      else if (stats?.isFile() && (searched++ < SEARCHED_FILES || isSettingsFile(path))) {
        const bytes = peekBytes(place, 64 << 10);
        if (bytes && withoutSecrets(path, bytes) !== bytes) return true;
      }
    }
  }
  return false;
}
