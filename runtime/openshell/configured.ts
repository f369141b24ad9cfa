import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join } from "node:path";
import type { Env } from "../../common/paths.ts";

/**
 * Whether OpenShell's CLI has a gateway selected. It looks where the CLI does, without running it.
 */
export function hasGateway(env: Env): boolean {
  if (env.OPENSHELL_GATEWAY?.trim() || env.OPENSHELL_GATEWAY_ENDPOINT?.trim()) return true;
  const user = join(configHomeOfCli(env), "openshell");
  const system = env.OPENSHELL_SYSTEM_GATEWAY_DIR || "/etc/openshell";
  return [user, system].some((folder) => existsSync(join(folder, "active_gateway")));
}

/** The folder that the CLI may use if it is a snap, whose commands are links to `snap` itself. */
export function findSnapFolder(env: Env): string | undefined {
  const cli = (env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "openshell"))
    .find((path) => existsSync(path));
  if (!cli || basename(realpathSync(cli)) !== "snap") return undefined;
  return join(env.HOME || homedir(), "snap/openshell/common");
}

function configHomeOfCli(env: Env): string {
  const snapFolder = findSnapFolder(env);
  if (snapFolder) return join(snapFolder, ".config");
  return env.XDG_CONFIG_HOME || join(env.HOME || homedir(), ".config");
}
