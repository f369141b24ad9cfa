import { readFileSync } from "node:fs";
import { packagePath } from "../common/paths.ts";

/** What scripts/code-hashes.ts found when the package was built. */
export interface CodeHashes {
  /** Of the check, the guard, the backends and all that they import. */
  check: string;
  /** Of each folder in harnesses/ and all that it imports, by the folder's name. */
  harnesses: Record<string, string>;
}

/**
 * Reads the last build's hashes. In a bundle this module is replaced by its result, so a process
 * that outlives an upgrade still names the code that it runs.
 */
export function builtCodeHashes(): CodeHashes {
  return JSON.parse(readFileSync(packagePath("dist/code-hashes.json"), "utf8"));
}
