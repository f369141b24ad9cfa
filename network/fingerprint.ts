import { createHash } from "node:crypto";
import { statSync } from "node:fs";

/** A short key that changes when one of the files or `values` does. It reads no file. */
export function fingerprint(files: readonly string[], values: unknown = null): string {
  const stamps = files.map((file) => {
    try {
      const { size, ctimeMs } = statSync(file);
      return [file, size, ctimeMs];
    } catch {
      return [file];
    }
  });
  return createHash("sha256")
    .update(JSON.stringify([stamps, values]))
    .digest("hex")
    .slice(0, 16);
}
