import { basename } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { oneLine } from "../../common/text.ts";
import { isExecutable, type Version } from "../fs/version.ts";
import { whyRunsUnasked } from "../rules/paths.ts";
import type { VersionStore } from "./versions.ts";

const debug = debugLog("workspace");

/** Paths, in lower case, that run on the host once the user builds, tests or pushes the project. */
const BY_PATH: readonly [RegExp, string][] = [
  [/\/(shell|flake)\.nix$/, "runs when a shell enters the folder"],
  [
    /\/\.devcontainer\/.+|\/(docker-)?compose(\.\w+)?\.ya?ml$|\/vagrantfile$/,
    "can run commands on the host, or mount its files",
  ],
  [/\/\.(gitattributes|gitmodules|lfsconfig)$/, "tells git which filters to run and what to fetch"],
  [
    /\/(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|binding\.gyp|\.cargo\/config(\.toml)?)$|\/\.yarn\/(plugins|releases)\/.+/,
    "changes what the package manager runs",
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

/** The reasons why a change to a path could run on the host. */
export function hazardsOf(
  store: VersionStore,
  { path, before, after }: { path: string; before?: Version; after?: Version },
): string[] {
  if (!after || after.kind === "folder") return [];
  const name = `/${path}`.toLowerCase();
  const found = BY_PATH.filter(([pattern]) => pattern.test(name)).map(([, reason]) => reason);
  const unasked = whyRunsUnasked(path);
  if (unasked) found.unshift(unasked.replace(/^it /, ""));
  if (after.kind === "link") found.push(oneLine(`symlink to ${store.read(after.id)}`));
  else if (isExecutable(after)) found.push("executable");
  if (basename(name) === "package.json") {
    const [old, next] = [scriptsIn(store, before), scriptsIn(store, after)];
    const changed = Object.keys(next).filter((key) => next[key] !== old[key]);
    found.push(...changed.map((key) => oneLine(`package script ${key}: ${next[key]}`, 160)));
  }
  return found;
}

function scriptsIn(store: VersionStore, version?: Version): Record<string, unknown> {
  const bytes = version && store.read(version.id);
  try {
    const { scripts = {} } = JSON.parse(bytes ? new TextDecoder().decode(bytes) : "{}");
    return Object.fromEntries(
      Object.entries(scripts).filter(([, value]) => typeof value === "string"),
    );
  } catch (error) {
    debug.dropped("read the scripts of a package.json")(error);
    return {};
  }
}
