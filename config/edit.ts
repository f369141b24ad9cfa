import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { lock } from "proper-lockfile";
import { type Document, parseDocument } from "yaml";
import { codeOf, SandboxError } from "../common/errors.ts";
import { readUserFile, writeAtomically } from "../common/files.ts";
import { parseYaml } from "../common/yaml.ts";
import { loadConfig } from "./context.ts";
import { type Config, configSchema } from "./schema.ts";

/** A setting's path, and its new value. `undefined` removes the key. */
export type ConfigEdit = readonly [path: string[], value: unknown];

/** The lock of a killed command is taken over after `stale` ms, so the retries last longer. */
const LOCKING = {
  realpath: false,
  stale: 5000,
  retries: { retries: 400, minTimeout: 10, maxTimeout: 50, randomize: true },
};

/**
 * Changes the configuration file, and keeps the user's comments. `plan` gets the configuration as
 * it is under the lock, so commands that run at once lose none of each other's changes.
 */
export async function editConfig(
  file: string,
  plan: (current: Config) => readonly ConfigEdit[],
): Promise<void> {
  // A dotfile manager's symlink stays a symlink.
  const target = existsSync(file) ? realpathSync(file) : file;
  const unlock = await lockFile(target);
  try {
    const edits = plan(loadConfig(file));
    const document: Document = parseDocument(readUserFile(file) ?? "version: 1\n");
    for (const [path, value] of edits) applyEdit(document, path, value);
    const text = document.toString();
    parseYaml(text, configSchema, file);
    writeAtomically(target, text);
  } finally {
    await unlock();
  }
}

async function lockFile(file: string): Promise<() => Promise<void>> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    // Without retries first, since they would also be spent on a folder that cannot be written.
    return await lock(file, { ...LOCKING, retries: 0 });
  } catch (error) {
    if (codeOf(error) !== "ELOCKED") throw error;
  }
  return lock(file, LOCKING).catch((cause: unknown) => {
    throw new SandboxError(`Another command keeps ${file} locked.`, { fix: "Try again.", cause });
  });
}

/** Sets or removes one key, under the spelling that the file has for each part of its path. */
function applyEdit(document: Document, path: string[], value: unknown): void {
  const spelledPath: string[] = [];
  let parent: unknown = document.toJS();
  for (const key of path) {
    if (typeof parent !== "object" || parent === null) {
      if (value === undefined) return;
      parent = {};
      putEmptyMap(document, spelledPath);
    }
    const entries = parent as Record<string, unknown>;
    const spelling = Object.keys(entries).find((one) => one.toLowerCase() === key.toLowerCase());
    spelledPath.push(spelling ?? key);
    parent = entries[spelling ?? key];
  }
  if (value === undefined) document.deleteIn(spelledPath);
  else document.setIn(spelledPath, value);
}

function putEmptyMap(document: Document, path: string[]): void {
  const map = document.createNode({});
  if (path.length > 0) {
    document.setIn(path, map);
    return;
  }
  map.commentBefore = document.contents?.commentBefore;
  document.contents = map;
}
