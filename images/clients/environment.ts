import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Env } from "../../common/paths.ts";

/**
 * The host's variables, without those through which a project could add a registry or get a program
 * run. An agent can write to the project, so these are left out: virtual environments and
 * `node_modules` on the PATH, the project's .npmrc, which `npx` and `npm run` turn into variables,
 * and, if `project` is given, every path in it.
 */
export function withoutProjectSettings(env: Env, project?: string): Env {
  const isInProject = (path: string): boolean => project !== undefined && isBelow(path, project);
  const npmProject = env.npm_config_local_prefix;
  const hasProjectNpmrc = npmProject !== undefined && existsSync(join(npmProject, ".npmrc"));
  const kept: Record<string, string | undefined> = {};
  for (const [name, value = ""] of Object.entries(env)) {
    if (hasProjectNpmrc && name.startsWith("npm_")) continue;
    if (isAbsolute(value) && isInProject(value)) continue;
    kept[name] = env[name];
  }
  // An empty PATH would mean the current folder.
  kept.PATH =
    env.PATH?.split(delimiter)
      .filter((folder) => isAbsolute(folder) && !isInProject(folder) && !holdsPackages(folder))
      .join(delimiter) || undefined;
  return kept;
}

function holdsPackages(folder: string): boolean {
  return folder.includes("node_modules") || existsSync(join(folder, "..", "pyvenv.cfg"));
}

/** Whether a path is in a folder, either as it is written or through a link. */
function isBelow(path: string, folder: string): boolean {
  const roots = spellingsOf(folder);
  return spellingsOf(path).some((form) => roots.some((root) => `${form}/`.startsWith(`${root}/`)));
}

function spellingsOf(path: string): string[] {
  if (!existsSync(path)) return [path];
  return [path, realpathSync(path)];
}
