import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { readUserFile } from "../common/files.ts";
import { type Env, locatePaths, type Paths } from "../common/paths.ts";
import { parseYaml } from "../common/yaml.ts";
import { loadCustomHarnesses } from "../harnesses/custom/load.ts";
import { HARNESSES } from "../harnesses/registry.ts";
import type { Harness } from "../harnesses/types.ts";
import { checkConnectors } from "./connectors.ts";
import { type Config, configSchema } from "./schema.ts";

/** What every command starts from: the host's variables, its folders and the configuration. */
export interface Context {
  env: Env;
  paths: Paths;
  config: Config;
  /** The built-in agents, then the user's own. */
  harnesses: readonly Harness[];
  /** The folder of the user's own agents. */
  harnessDir?: string;
}

export function loadContext(env: Env = process.env): Context {
  const paths = locatePaths(env);
  const config = loadConfig(paths.configFile);
  const harnessDir = configuredPath({ env, paths }, config.harness_dir);
  const custom = harnessDir ? loadCustomHarnesses(harnessDir, HARNESSES) : [];
  const context = { env, paths, config, harnesses: [...HARNESSES, ...custom], harnessDir };
  checkConnectors(context, config.guardrail);
  return context;
}

/** The context as if there were no configuration file. */
export function defaultContext(env: Env): Context {
  return { env, paths: locatePaths(env), config: configSchema.parse({}), harnesses: HARNESSES };
}

/** The configuration in `file`, or the defaults where there is none. */
export function loadConfig(file: string): Config {
  const text = readUserFile(file);
  return text === undefined ? configSchema.parse({}) : parseYaml(text, configSchema, file);
}

/** The file or folder that a setting names, if it is set. It is relative to the configuration. */
export function configuredPath(
  { env, paths }: Pick<Context, "env" | "paths">,
  written = "",
): string | undefined {
  if (!written) return undefined;
  const expanded = written.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir());
  return resolve(dirname(paths.configFile), expanded);
}
