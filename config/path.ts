import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Env, Paths } from "../common/paths.ts";

/** The file or folder that a setting names, if it is set. A relative path starts at the configuration file. */
export function configuredPath(
  { env, paths }: { env: Env; paths: Paths },
  written = "",
): string | undefined {
  const expanded = written.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir());
  return written ? resolve(dirname(paths.configFile), expanded) : undefined;
}
