import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { readState, writeAtomically } from "../common/files.ts";
import type { Env } from "../common/paths.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { ClientSources } from "../images/clients/client.ts";
import { withoutProjectSettings } from "../images/clients/environment.ts";
import { fingerprint } from "./fingerprint.ts";
import { formatRule, type HostPort, targetOfUrl } from "./rule.ts";

const debug = debugLog("network");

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
const USER_FILES = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".pip/pip.conf",
  ".config/pip/pip.conf",
  ".config/go/env",
  ".cargo/config.toml",
  ".cargo/registry/index",
  ".gemrc",
  ".condarc",
  ".mambarc",
  "Library/Application Support/pip/pip.conf",
  "Library/Application Support/go/env",
];
const SYSTEM_FILES = [
  "/etc/pip.conf",
  "/etc/npmrc",
  "/etc/apt/sources.list",
  "/etc/apt/sources.list.d",
];
const CLIENT_VARIABLES =
  /^(HOME|XDG_CONFIG_(HOME|DIRS)|npm_config_(.*registry|(user|global)config)|PIP_.*|GO(PROXY|SUMDB|ENV|ROOT)|CARGO_HOME|CONDARC|(ASDF|MISE)_DATA_DIR|PYENV_ROOT|VOLTA_HOME)$/i;

/**
 * Finds the registries that this machine's package clients use. Asking them takes a second, so the
 * answer is kept for a day, or until one of their settings changes.
 */
export async function findRegistries(
  hostEnv: Env,
  project: string,
  state: StateFolder,
): Promise<Registries> {
  const env = clientEnv(hostEnv, project);
  const key = fingerprint(settingsFiles(env), [env, new Date().toDateString()]);
  const cacheFile = join(state.network, "registries.json");
  const cached = readState(cacheFile, cacheSchema);
  if (cached?.key === key) return cached;

  // Loaded only now, because the clients need execa and two parsers, and most runs hit the cache.
  const { askClientSources } = await import("../images/clients/index.ts");
  const { sources, isComplete } = await askClientSources(env);
  const origins = new Set(sources.flatMap(({ urls }) => urls.map((url) => new URL(url).origin)));
  const found = {
    targets: [...origins].flatMap((origin) => targetOfUrl(origin) ?? []),
    env: mergeVariables(sources, "env"),
    trust: mergeVariables(sources, "trust"),
  };
  debug(`package registries: ${found.targets.map(formatRule).join(", ")}`);
  if (isComplete) writeAtomically(cacheFile, JSON.stringify({ version: 1, key, ...found }));
  return found;
}

/** Only the variables that decide an answer, since all of them go into the cache's key. */
function clientEnv(hostEnv: Env, project: string): Env {
  const env = withoutProjectSettings(hostEnv, project);
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => CLIENT_VARIABLES.test(name))),
    PATH: env.PATH,
    GOTOOLCHAIN: "local",
    COREPACK_ENABLE_NETWORK: "0",
  };
}

function settingsFiles(env: Env): string[] {
  const home = env.HOME || homedir();
  const named = Object.keys(env)
    .filter((name) => /(config|config_file|GOENV)$/i.test(name))
    .flatMap((name) => env[name] ?? []);
  return [...USER_FILES.map((file) => join(home, file)), ...SYSTEM_FILES, ...named];
}

function mergeVariables(sources: ClientSources[], part: "env" | "trust"): Record<string, string> {
  const variables = sources.flatMap((source) => Object.entries(source[part] ?? {}));
  return Object.fromEntries(variables.filter(([, value]) => value));
}
