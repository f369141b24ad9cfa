import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { debugLog } from "../common/debug.ts";

const debug = debugLog("network");

/** A short key that changes when one of the files or `values` does. It reads no file. */
export function fingerprint(files: readonly string[], values: unknown = null): string {
  const inputs = JSON.stringify([files.map(describeFile), values]);
  return createHash("sha256").update(inputs).digest("hex").slice(0, 16);
}

function describeFile(file: string): (string | number)[] {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats) return [file, stats.size, stats.ctimeMs];
  } catch (error) {
    debug.dropped(`look at ${file}`)(error);
  }
  return [file];
}
