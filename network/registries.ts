import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import * as z from "zod";
import { readState, writeAtomically } from "../common/files.ts";
import type { Env } from "../common/paths.ts";
import type { StateFolder } from "../common/state-folder.ts";
import { fingerprint } from "./fingerprint.ts";
import { type Asking, PACKAGE_CLIENTS } from "./package-clients.ts";
import { type HostPort, targetOfUrl } from "./rule.ts";

export interface Registries {
  targets: HostPort[];
  /** Points the clients inside at the host's mirrors. It holds no credential. */
  env: Record<string, string>;
  /** The CA files in the clients' settings, as variables of the host. */
  trust: Record<string, string>;
}

const cacheSchema = z.object({
  version: z.literal(1),
  key: z.string(),
  targets: z.array(z.object({ host: z.string(), port: z.number() })),
  env: z.record(z.string(), z.string()),
  trust: z.record(z.string(), z.string()),
});

/** Where the clients keep their settings, from the home folder. */
const USER_FILES =
  `.npmrc .yarnrc .yarnrc.yml .pip/pip.conf .config/pip/pip.conf .config/go/env .cargo/config.toml
  .cargo/registry/index .gemrc .condarc .mambarc`.split(/\s+/);
const MACOS_FILES = ["pip/pip.conf", "go/env"].map((file) => `Library/Application Support/${file}`);
const SYSTEM_FILES = [
  "/etc/pip.conf",
  "/etc/npmrc",
  "/etc/apt/sources.list",
  "/etc/apt/sources.list.d",
];

/** The registries that this machine's package clients use. Asking takes a second, so the answer is kept for a day. */
export async function findRegistries(
  hostEnv: Env,
  project: string,
  state: StateFolder,
): Promise<Registries> {
  const env = neutralEnv(hostEnv, project);
  const home = env.HOME || homedir();
  const files = [
    ...[...USER_FILES, ...MACOS_FILES].map((file) => join(home, file)),
    ...SYSTEM_FILES,
    ...Object.entries(env).flatMap(([name, value]) =>
      /(config|config_file|GOENV)$/i.test(name) ? value : [],
    ),
  ];
  const key = fingerprint(files, [env, new Date().toDateString()]);
  const cacheFile = join(state.network, "registries.json");
  const cached = readState(cacheFile, cacheSchema);
  if (cached?.key === key) return cached;

  let complete = true;
  const run: Asking["run"] = (command, ...args) =>
    new Promise((resolve) => {
      // From the root folder, where no project's settings apply.
      execFile(command, args, { cwd: "/", env, timeout: 20_000 }, (error, stdout) => {
        if (error?.killed) complete = false;
        resolve(error ? "" : stdout);
      }).stdin?.end();
    });
  const cargoHome = env.CARGO_HOME || join(home, ".cargo");
  const answers = await Promise.all(
    Object.values(PACKAGE_CLIENTS).map((ask) => ask({ run, cargoHome })),
  );
  const origins = new Set(answers.flatMap(({ urls }) => urls.map((url) => new URL(url).origin)));
  const merged = (part: "env" | "trust"): Record<string, string> =>
    Object.fromEntries(
      answers.flatMap((answer) => Object.entries(answer[part] ?? {})).filter(([, value]) => value),
    );
  const found = {
    targets: [...origins].flatMap((origin) => targetOfUrl(origin) ?? []),
    env: merged("env"),
    trust: merged("trust"),
  };
  if (complete) writeAtomically(cacheFile, JSON.stringify({ version: 1, key, ...found }));
  return found;
}

const CLIENT_VARIABLES =
  /^(HOME|XDG_CONFIG_(HOME|DIRS)|npm_config_(.*registry|(user|global)config)|PIP_.*|GO(PROXY|SUMDB|ENV|ROOT)|CARGO_HOME|CONDARC|(ASDF|MISE)_DATA_DIR|PYENV_ROOT|VOLTA_HOME)$/i;

/**
 * The agent can write to the project, so nothing there may be run or believed: not the programs of an active
 * virtual environment, and not the project's .npmrc, which `npx` and `npm run` turn into variables.
 */
function neutralEnv(env: Env, project: string): Record<string, string> {
  const fromNpmrc =
    env.npm_config_local_prefix && existsSync(join(env.npm_config_local_prefix, ".npmrc"));
  const inProject = (path: string): boolean =>
    [path, realPath(path)].some((form) =>
      [project, realPath(project)].some((root) => `${form}/`.startsWith(`${root}/`)),
    );
  const kept = Object.entries(env).filter(
    ([name, value = ""]) =>
      CLIENT_VARIABLES.test(name) &&
      !(isAbsolute(value) && inProject(value)) &&
      !(fromNpmrc && /^npm_/.test(name)),
  );
  const writable = (folder: string): boolean =>
    inProject(folder) ||
    folder.includes("node_modules") ||
    existsSync(join(folder, "..", "pyvenv.cfg"));
  const folders = (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !writable(folder));
  return {
    ...Object.fromEntries(kept),
    PATH: folders.join(delimiter),
    GOTOOLCHAIN: "local",
    COREPACK_ENABLE_NETWORK: "0",
  };
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
