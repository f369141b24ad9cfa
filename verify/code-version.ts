import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../common/paths.ts";
import type { Harness } from "../harnesses/types.ts";

const FOLDERS = ["verify", "verify/assets", "verify/checks", "verify/agent-run", "harnesses"];

/**
 * A hash of all that a check depends on outside the image: its own sources, and the harness's probes, launch settings
 * and replies. Evidence with another stamp is stale.
 */
export function codeVersion(harness: Harness): string {
  const hash = createHash("sha256");
  for (const folder of [...FOLDERS.map((name) => packagePath(name)), harness.recipe.folder]) {
    const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
    // Adding an agent says nothing about the others, and locks are in the image's ID.
    const names = files
      .map(({ name }) => name)
      .filter((name) => !/^(registry\.ts|\..*)$|lock/.test(name));
    for (const name of names.sort())
      hash.update(`\0${name}\0`).update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex").slice(0, 16);
}
