import { dirname, join, relative, resolve } from "node:path";
import type { Env } from "../../common/paths.ts";
import { inspect, isWithin, peekBytes, realPath } from "../fs/paths.ts";
import { homeOf } from "../layout/roots.ts";
import { holdsPassword, withoutSecrets } from "../rules/secrets.ts";
import { namesIn } from "../state/folders.ts";
import { parseSetting, type Setting, UPSTREAM_KEY } from "./config.ts";
import type { Git } from "./run.ts";
import type { GitState } from "./state.ts";

/** How the user's git is set up for one repository. */
export interface GitSettings {
  /** The `config:` and `file:` keys that set git up in the same way inside. */
  state: GitState;
  /** The files that it was read from. */
  sources: string[];
  /** The files and folders from which the user's git takes settings or commands. */
  obeyed: string[];
  /** The filters, such as git-crypt's, whose program is not inside. */
  missingFilters: string[];
  signs: boolean;
}

/** Settings that go in. The others can name credentials, or programs that only the host has. */
const CARRIED = [
  /^(user|author|committer)\.(name|email)$/,
  /^core\.(autocrlf|eol|safecrlf|whitespace|quotepath|commentchar|abbrev|filemode|bare|sparsecheckout(cone)?)$/,
  /^(alias|pull|fetch|rebase|rerere|init|status|log|apply|am|stash|submodule|branch)\.(?!templatedir|showsignature)/,
  /^(push\.(default|autosetupremote|followtags)|commit\.(cleanup|verbose)|tag\.sort)$/,
  /^(merge\.(ff|conflictstyle|log|renames|renormalize)|diff\.(algorithm|renames|submodule))$/,
  /^remote\.(pushdefault|.+\.(url|pushurl|fetch|push|tagopt|prune|promisor|partialclonefilter))$/,
];
const HAS_MANY_VALUES = /^remote\..+\.(url|pushurl|fetch|push)$|^submodule\.active$/;
const NAMES_A_PROGRAM =
  /\.(fsmonitor|clean|smudge|process|textconv|(ssh)?command|driver|program|external|helper)$/;
const LOCATORS = [
  "XDG_CONFIG_HOME",
  "GIT_CONFIG_GLOBAL",
  "GIT_CONFIG_SYSTEM",
  "GIT_CONFIG_NOSYSTEM",
];
const LFS_FILTER = "/opt/sandbox/lfs-filter";

/** Reads the user's settings. `inside` is where the repository's top is in the sandbox. */
export async function readGitSettings(git: Git, env: Env, inside: string): Promise<GitSettings> {
  const { workTree, gitDir, commonDir } = git.repo;
  const home = homeOf(env);
  const userFolder = join(env.XDG_CONFIG_HOME || join(home, ".config"), "git");
  const locate = (path: string, from = workTree): string =>
    resolve(from, path.replace(/^~(?=\/)/, home));
  const { settings, origins } = await readConfig(git, env);
  const last = new Map(settings);

  const state = carriedSettings(settings);
  // A linked worktree shares the config of its bare repository, and is not bare itself.
  if (gitDir !== commonDir) delete state["config:core.bare"];
  const sources = [
    ...[join(home, ".gitconfig"), join(userFolder, "config"), ...origins.map((one) => locate(one))],
  ];
  const carryFile = (name: string, path: string): void => {
    sources.push(realPath(path));
    const bytes = peekBytes(path, 1 << 20);
    const shown = bytes && withoutSecrets(name, bytes);
    if (shown) state[`file:${name}`] = shown.toString("latin1");
  };
  for (const name of ["info/exclude", "info/attributes", "shallow"]) {
    carryFile(name, join(commonDir, name));
  }
  carryFile("info/sparse-checkout", join(gitDir, "info/sparse-checkout"));
  for (const [key, name] of [
    ["core.excludesfile", "ignore"],
    ["core.attributesfile", "attributes"],
  ] as const) {
    carryFile(`info/user-${name}`, locate(last.get(key) ?? join(userFolder, name)));
    state[`config:${key}`] = `${inside}/.git/info/user-${name}`;
  }

  const hooks = locate(last.get("core.hookspath") || join(commonDir, "hooks"));
  const scripts = namesIn(hooks).filter((name) => isActiveHook(join(hooks, name)));
  if (isWithin(workTree, hooks) && !isWithin(commonDir, hooks)) {
    state["config:core.hookspath"] = relative(workTree, hooks) || ".";
  } else for (const name of scripts) carryFile(`hooks/${name}`, join(hooks, name));

  const filters = settings.flatMap(
    ([key]) => /^filter\.(.+)\.(clean|process)$/.exec(key)?.[1] ?? [],
  );
  if (filters.includes("lfs")) {
    for (const step of ["clean", "smudge"])
      state[`config:filter.lfs.${step}`] = `${LFS_FILTER} ${step}`;
  }

  const programs = settings
    .filter(([key]) => NAMES_A_PROGRAM.test(key))
    .flatMap(([, value]) => value.split(/[\s"';!]+/).map((word) => locate(word)))
    .filter((path) => inspect(realPath(path))?.isFile());
  const includes = settings.flatMap(([key, value], at) =>
    /^include(if\..*)?\.path$/.test(key) ? locate(value, dirname(locate(origins[at] ?? ""))) : [],
  );
  // Husky's folder `_` runs the scripts beside it.
  const hookFolder = hooks.endsWith("/_") ? dirname(hooks) : hooks;
  const configFiles = [...origins.map((one) => locate(one)), ...includes];
  const obeyed = [
    hookFolder,
    ...scripts.map((name) => join(hooks, name)),
    ...programs,
    ...configFiles,
  ];
  return {
    state,
    sources: [...new Set([...sources, ...includes])],
    obeyed: [...new Set(obeyed.flatMap((path) => [path, realPath(path)]))].filter(
      (path) => path !== workTree,
    ),
    missingFilters: [...new Set(filters)].filter((name) => name !== "lfs"),
    signs: ["commit.gpgsign", "tag.gpgsign"].some((key) =>
      /^(true|yes|on|1)$/i.test(last.get(key) ?? ""),
    ),
  };
}

/** Every setting that holds, and for each the file that it is in. Reading them runs nothing. */
async function readConfig(git: Git, env: Env): Promise<{ settings: Setting[]; origins: string[] }> {
  const userEnv = Object.fromEntries(LOCATORS.map((name) => [name, env[name]]));
  const fields = await git.fields(["config", "-z", "--list", "--show-origin"], {
    env: { ...userEnv, HOME: homeOf(env), GIT_CONFIG_COUNT: "0" },
  });
  return {
    settings: fields.filter((_, at) => at % 2 === 1).map(parseSetting),
    origins: fields.filter((_, at) => at % 2 === 0).map((origin) => origin.replace(/^file:/, "")),
  };
}

function carriedSettings(settings: readonly Setting[]): GitState {
  const state: GitState = {};
  for (const [key, written] of settings) {
    if (!CARRIED.some((pattern) => pattern.test(key)) || UPSTREAM_KEY.test(key)) continue;
    const value = written.replace(/(https?:\/\/)[^\s/@"]+@/gi, "$1");
    if (holdsPassword(`${key} ${value}`)) continue;
    const earlier = HAS_MANY_VALUES.test(key) ? state[`config:${key}`] : undefined;
    state[`config:${key}`] = earlier === undefined ? value : `${earlier}\0${value}`;
  }
  return state;
}

/** LFS's own hooks are left out: they fail where its program is missing. */
function isActiveHook(path: string): boolean {
  const isExecutable = ((inspect(realPath(path))?.mode ?? 0) & 0o100) !== 0;
  if (!isExecutable || path.endsWith(".sample")) return false;
  return !peekBytes(path, 1 << 20)?.includes("git lfs ");
}
