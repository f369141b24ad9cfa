import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import { isVersionBefore } from "../shared/versions.ts";

export const REQUIREMENTS_FILE = "/etc/codex/requirements.toml";

/**
 * The managed settings. The versions between those that were measured get both keys against
 * `write_stdin`.
 */
export function requirementsFor(version: string): string {
  const text = readFileSync(packagePath("harnesses/codex/requirements.toml"), "utf8");
  // It would warn of an unknown key.
  if (isVersionBefore(version, "0.146.1")) return text.replace(/^unified_exec_tty = .*\n/m, "");
  // It keeps its long-running commands, with their stdin closed.
  return isVersionBefore(version, "0.177.4") ? text : text.replace(/^unified_exec = .*\n/m, "");
}
