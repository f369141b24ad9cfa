import { existsSync, realpathSync } from "node:fs";
import { type Document, parseDocument } from "yaml";
import { readUserFile, writeAtomically } from "../common/files.ts";
import { parseYaml } from "../common/yaml.ts";
import { type Config, configSchema } from "./schema.ts";

/** The configuration in `file`; the defaults where there is none. */
export function loadConfig(file: string): Config {
  const text = readUserFile(file);
  return text === undefined ? configSchema.parse({}) : parseYaml(text, configSchema, file);
}

/** Sets values by their path, and keeps the user's comments. `undefined` removes a key. */
export function editConfig(
  file: string,
  edits: readonly (readonly [path: string[], value: unknown])[],
): void {
  loadConfig(file);
  const document: Document = parseDocument(readUserFile(file) ?? "version: 1\n");
  for (const [path, value] of edits) applyEdit(document, path, value);
  const text = document.toString();
  parseYaml(text, configSchema, file);
  // A dotfile manager's symlink stays a symlink.
  writeAtomically(existsSync(file) ? realpathSync(file) : file, text);
}

function applyEdit(document: Document, path: string[], value: unknown): void {
  const written: string[] = [];
  let parent: unknown = document.toJS();
  for (const key of path) {
    if (typeof parent !== "object" || parent === null) {
      if (value === undefined) return;
      parent = {};
      if (written.length > 0) document.setIn(written, document.createNode({}));
      else
        document.contents = Object.assign(document.createNode({}), {
          commentBefore: document.contents?.commentBefore,
        });
    }
    const entries = parent as Record<string, unknown>;
    const spelling =
      Object.keys(entries).find((candidate) => candidate.toLowerCase() === key.toLowerCase()) ??
      key;
    written.push(spelling);
    parent = entries[spelling];
  }
  if (value === undefined) document.deleteIn(written);
  else document.setIn(written, value);
}
