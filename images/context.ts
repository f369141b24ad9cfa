import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Download } from "../harnesses/shared/recipe.ts";

/** Files by their path in a build context. */
export type Files = Map<string, Buffer>;

/** All that decides an image's content. */
export interface ImagePlan {
  /** Ends in a hash of `files` and `downloads`. */
  tag: string;
  title: string;
  files: Files;
  downloads: Download[];
}

export function planImage(
  tagPrefix: string,
  title: string,
  files: Files,
  downloads: Download[],
): ImagePlan {
  const hash = createHash("sha256").update(JSON.stringify(downloads));
  for (const [path, content] of sortedFiles(files))
    hash.update(`\0${path}\0${content.length}\0`).update(content);
  return { tag: `${tagPrefix}-${hash.digest("hex").slice(0, 12)}`, title, files, downloads };
}

export function sortedFiles(files: Files): [string, Buffer][] {
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The files below `folder`, if it exists, with `prefix` before their paths. */
export function readFolder(folder: string, prefix: string): [string, Buffer][] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, Buffer][] => {
    const [source, path] = [join(folder, entry.name), join(prefix, entry.name)];
    if (entry.isDirectory()) return readFolder(source, path);
    return [[path, readFileSync(source)]];
  });
}

/** A file's mode: executable if it is a script. Neither git nor npm keeps modes everywhere. */
export function modeOf(content: Buffer): number {
  return content.subarray(0, 2).toString() === "#!" ? 0o755 : 0o644;
}

/**
 * Reads a template, and replaces each `{{name}}`. The caller has checked that the values are plain
 * words.
 */
export function renderTemplate(file: string, values: Record<string, string>): string {
  return new TextDecoder()
    .decode(readFileSync(file))
    .replace(/\{\{(\w+)\}\}/g, (placeholder, name: string) => {
      const value = values[name];
      if (value === undefined)
        throw new Error(`${file} has the unknown placeholder ${placeholder}`);
      return value;
    });
}
