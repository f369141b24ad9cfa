import { basename, dirname } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { oneLine } from "../../common/text.ts";
import { inspect, isWithin, realPath, shown } from "../fs/paths.ts";
import type { Change } from "../snapshot/compare.ts";
import { contentOf, type Entry } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";

const debug = debugLog("workspace");

/** Paths, from the project's top and in lower case, that a tool on the host runs or obeys without asking. */
const BY_PATH: readonly [RegExp, string][] = [
  [
    /\/(\.envrc|\.autoenv(\.zsh)?|\.?mise(\.\w+)?\.toml|\.rvmrc|shell\.nix|flake\.nix)$/,
    "runs when a shell enters the folder",
  ],
  [
    /\/\.(vscode|zed)\/(tasks|settings|launch)\.json$|\.code-workspace$|\/\.(idea|run)\/.+\.xml$/,
    "editor tasks and settings can run commands",
  ],
  [
    /\/\.(nvim\.lua|nvimrc|exrc|vimrc|lvimrc|dir-locals\.el|gdbinit|lldbinit)$/,
    "an editor or debugger runs it on opening the folder",
  ],
  [
    /\/\.devcontainer(\/.+|\.json)$|\/(docker-)?compose(\.\w+)?\.ya?ml$|\/vagrantfile$/,
    "can run commands on the host, or mount its files",
  ],
  [
    /\/\.(claude|codex|gemini|qwen|cursor|opencode|continue|kiro)\/.+|\/(\.?mcp|opencode)\.jsonc?$/,
    "agent settings can name hooks and servers to run",
  ],
  [
    /\/\.(husky|githooks)\/.+|\/(\.pre-commit-config|\.?lefthook(-local)?)\.ya?ml$|\/\.lintstagedrc[^/]*$/,
    "git hooks run it",
  ],
  [/\/\.(gitattributes|gitmodules|lfsconfig)$/, "tells git which filters to run and what to fetch"],
  [/\/\.git$/, "nested git repository"],
  [/\.disarmed(-\d+)?$/, "was set aside because git would have run it"],
  [
    /\/(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|binding\.gyp|\.cargo\/config(\.toml)?)$|\/\.yarn\/(plugins|releases)\/.+/,
    "changes what the package manager runs",
  ],
  [
    /\/(node_modules|\.?venv)$/,
    "installed packages: reinstall them before you run the project on the host",
  ],
  [
    /\/(setup\.py|pyproject\.toml|conftest\.py|sitecustomize\.py|noxfile\.py|tox\.ini|build\.rs|gemfile|composer\.json|[^/]+\.pth)$/,
    "runs on install, build or test",
  ],
  [
    /\/((gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|cmakelists\.txt|gradlew|mvnw|pom\.xml|[^/]+\.gradle(\.kts)?)$/,
    "build commands",
  ],
  [/\/(\.eslintrc|\.prettierrc|[\w.-]+\.config)\.[cm]?[jt]s$/, "tools and editors load it as code"],
  [
    /\/\.github\/(workflows|actions)\/.+|\/(\.gitlab-ci\.yml|jenkinsfile|\.circleci\/.+)$/,
    "runs in CI, with its secrets",
  ],
];

/** The reasons why a change could run on the host. `base` is the folder of the copy that holds it, if any. */
export function hazardsOf(
  store: Store,
  { path, from, to }: Change,
  project: string,
  base: string,
): string[] {
  if (!to) return [];
  const name = `/${shown(project, path)}`.toLowerCase();
  const found = BY_PATH.filter(([pattern]) => pattern.test(name)).map(([, reason]) => reason);
  if (to.kind === "link")
    found.push(...linkHazards(contentOf(store, to).toString(), path, project, base));
  if (to.kind === "special") found.push("a pipe or socket");
  if (to.kind !== "file") return found;
  if (to.mode & 0o6000) found.push("set-user-ID or set-group-ID");
  else if (to.mode & 0o111) found.push("executable");
  if (basename(name) === "head" && inspect(`${base}${dirname(path)}/objects`))
    found.push("nested bare git repository");
  if (basename(name) === "package.json") {
    const [old, next] = [scriptsIn(store, from), scriptsIn(store, to)];
    const changed = Object.keys(next).filter((key) => next[key] !== old[key]);
    found.push(...changed.map((key) => oneLine(`package script ${key}: ${next[key]}`, 160)));
  }
  return found;
}

function linkHazards(target: string, path: string, project: string, base: string): string[] {
  const isAbsolute = target.startsWith("/");
  const real = realPath(isAbsolute ? target : `${base}${dirname(path)}/${target}`);
  if (!isWithin(isAbsolute ? project : base + project, real))
    return [oneLine(`symlink out of the project, to ${target}`)];
  return /\/\.git(\/|$)/i.test(real)
    ? [oneLine(`symlink into git's own folder, to ${target}`)]
    : [];
}

function scriptsIn(store: Store, entry?: Entry): Record<string, unknown> {
  try {
    const text = entry?.kind === "file" ? new TextDecoder().decode(contentOf(store, entry)) : "{}";
    return Object.fromEntries(
      Object.entries(JSON.parse(text).scripts ?? {}).filter(
        ([, value]) => typeof value === "string",
      ),
    );
  } catch (error) {
    debug.dropped("The scripts of a package.json cannot be read")(error);
    return {};
  }
}
