import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { packagePath } from "../common/paths.ts";
import type { Harness } from "../harnesses/types.ts";
import { builtCodeHashes, type CodeHashes } from "./built-code-hashes.ts";

/**
 * A hash of all the code outside the image that checks or guards this agent. Evidence that was
 * made with other code is stale. The build hashes our own code; a user's harness is hashed here.
 */
export function codeVersion(harness: Harness, built: CodeHashes = builtCodeHashes()): string {
  const { folder } = harness.recipe;
  const builtIn = built.harnesses[relative(packagePath("harnesses"), folder)];
  if (builtIn) return hashOf([built.check, builtIn]);
  return hashOf([built.check, built.harnesses.custom, hashFiles(folder, filesUnder(folder))]);
}

/** Hashes the names and contents of files. The paths are relative to `root`. */
export function hashFiles(root: string, files: Iterable<string>): string {
  const hash = createHash("sha256");
  for (const file of [...files].sort()) {
    const content = readFileSync(join(root, file));
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

/** The files at any depth in a folder, and links to files, less hidden ones and `node_modules`. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const { name } = entry;
    const path = join(folder, name);
    if (name.startsWith(".") || name === "node_modules") return [];
    if (entry.isDirectory()) return filesUnder(path).map((file) => join(name, file));
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? [name] : [];
  });
}

function hashOf(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}
