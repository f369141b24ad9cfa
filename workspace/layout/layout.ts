import { dirname, resolve } from "node:path";
import { usageError } from "../../common/errors.ts";
import { locatePaths, packagePath } from "../../common/paths.ts";
import { shellQuote } from "../../common/text.ts";
import { inspect, isWithin, isWithinAny, realPath, shown } from "../fs/paths.ts";
import { isRebuildable, type ScanOptions, scan, type Tree } from "../fs/scan.ts";
import { findRepos, pointsBack, type Repo, repoAbove, repoAt } from "../git/layout.ts";
import { hiddenBefore } from "./hidden.ts";
import { credentialPaths, type Host, homeOf, parseMount, projectRoot, type Root } from "./roots.ts";
import { findSecrets, withoutUnmasked } from "./secrets.ts";

/** What one run is given, and what was found in it. */
export interface Layout {
  project: string;
  /** The project, then its git folder if that lies outside it. */
  own: Root[];
  /** From `--mount`. */
  extra: Root[];
  tree: Tree;
  /** The checkouts in the roots, and those that the roots are part of. */
  repos: Repo[];
  gitDirs: string[];
  /** Secret files and folders. */
  secrets: string[];
  /** Our own state and config. They need not exist yet. */
  ours: string[];
  /** What the host obeys or runs, and the agent may only read. */
  trusted: string[];
  /** Folders of installed packages and caches. */
  rebuildable: string[];
  /** Folders that we may not read, so can neither check nor snapshot. */
  closed: string[];
  notices: string[];
}

export interface LayoutOptions extends Host {
  project: string;
  /** Paths, names or globs of secret files that the agent may see. */
  unmask?: readonly string[];
  /** Each is `SRC[:DEST][:ro]`. */
  extraMounts?: readonly string[];
  /** Absolute paths that the host obeys, such as rule packs. Where they lie in a mount, they are read-only. */
  trusted?: readonly string[];
}

/** Checks what the user asked to mount, and walks it. It changes nothing. */
export async function findLayout(
  options: LayoutOptions,
  onListed?: ScanOptions["onListed"],
): Promise<Layout> {
  const { env, stateDir, unmask = [], extraMounts = [] } = options;
  const top = projectRoot(options.project, options);
  const project = top.source;
  const extra = extraMounts.map((spec) => parseMount(spec, options));
  const twice = [top, ...extra].find(
    (root, at, all) => all.findIndex(({ target }) => target === root.target) < at,
  );
  if (twice)
    throw usageError(
      `Two mounts have the same destination, ${twice.target}`,
      "Give each --mount its own DEST.",
    );

  const given = [top, ...extra].map(({ source }) => source);
  // A repository of dotfiles in the home folder is not the project's.
  const outerRepo = (folder: string): Repo | undefined => {
    const found = repoAbove(folder);
    return found && !isWithin(found.workTree, realPath(homeOf(env))) ? found : undefined;
  };
  const repo = repoAt(project) ?? outerRepo(project);
  const isOutside = repo !== undefined && !isWithinAny(given, repo.commonDir);
  const isLinked = isOutside && repo.workTree === project && pointsBack(repo);
  const own = isLinked
    ? [top, { source: repo.commonDir, target: repo.commonDir, readOnly: false }]
    : [top];
  const sources = [...own, ...extra].map(({ source }) => source);

  const { configFile } = locatePaths(env);
  const ours = [stateDir, dirname(configFile), configFile];
  const unwalked = new Set(ours.map(realPath));
  const { tree, skipped, closed } = scan(sources, {
    skip: (path, name) => unwalked.has(path) || isRebuildable(path, name),
    onListed,
  });
  const { repos, gitDirs } = findRepos(tree);
  for (const source of given) {
    const outer = repoAt(source) ? undefined : outerRepo(source);
    if (outer && !repos.some(({ workTree }) => workTree === outer.workTree)) repos.push(outer);
  }
  // Next.js copies `.env` into its output.
  const builds = skipped
    .filter((path) => path.endsWith("/.next"))
    .map((path) => `${path}/standalone`);
  const trees = [tree, scan(builds, { skip: isRebuildable }).tree];
  const found = new Set([
    ...trees.flatMap(findSecrets),
    ...hiddenBefore(stateDir, project),
    ...credentialPaths(env),
  ]);
  const candidates = [...found].filter(
    (path) => inspect(path) && isWithinAny(sources, path) && !sources.includes(path),
  );
  const secrets = (await withoutUnmasked(candidates, unmask, project)).sort();
  const notices = [
    ...(isOutside && !isLinked ? [noGit(repo, project)] : []),
    ...describeHidden(secrets, project),
  ];
  const rebuildable = skipped.filter((path) => !unwalked.has(path));
  // A copy of this tool in the project's node_modules is what starts the next run.
  const trusted = [resolve(packagePath()), ...(options.trusted ?? [])].filter(
    (path) => !given.includes(realPath(path)),
  );
  return {
    project,
    trusted,
    own,
    extra,
    tree,
    repos,
    gitDirs,
    secrets,
    ours,
    rebuildable,
    closed,
    notices,
  };
}

function noGit(repo: Repo, project: string): string {
  const needed = repo.workTree === project ? repo.commonDir : repo.workTree;
  return `Git will not work inside: its repository is outside this folder. To share it, add --mount ${shellQuote(needed)}`;
}

function describeHidden(secrets: readonly string[], project: string): string[] {
  const names = secrets
    .filter((path) => !inspect(path)?.isSocket())
    .map((path) => shown(project, path));
  const more = names.length > 5 ? ` and ${names.length - 5} more` : "";
  return names.length > 0
    ? [`Hidden from the agent: ${names.slice(0, 5).join(", ")}${more}. To show one: --unmask PATH`]
    : [];
}
