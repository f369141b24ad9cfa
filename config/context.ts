import { type Env, locatePaths, type Paths } from "../common/paths.ts";
import { loadCustomHarnesses } from "../harnesses/custom/load.ts";
import { HARNESSES } from "../harnesses/registry.ts";
import type { Harness } from "../harnesses/types.ts";
import { checkConnectors } from "./connectors.ts";
import { loadConfig } from "./file.ts";
import { configuredPath } from "./path.ts";
import { type Config, configSchema } from "./schema.ts";

/** What a command starts from. */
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
  const harnesses = harnessDir
    ? [...HARNESSES, ...loadCustomHarnesses(harnessDir, HARNESSES)]
    : HARNESSES;
  const context = { env, paths, config, harnesses, harnessDir };
  checkConnectors(context, config.guardrail);
  return context;
}

/** The context as if there were no configuration file. */
export function defaultContext(env: Env): Context {
  return { env, paths: locatePaths(env), config: configSchema.parse({}), harnesses: HARNESSES };
}
