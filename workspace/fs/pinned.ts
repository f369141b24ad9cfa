import { closeSync, constants, openSync } from "node:fs";
import { basename, dirname } from "node:path";
import { native, realPath } from "./paths.ts";

/**
 * Acts on `path` from inside its folder, by the bare name that `act` is given. A running agent can swap any folder
 * on the way for a symlink between our check and our write, but it cannot move us once we are in. Node has no
 * `openat`, so this goes through the working directory, and `act` must be synchronous.
 */
export function atPinned<T>(path: string, act: (name: string) => T): T {
  const folder = dirname(path);
  const here = realPath(".");
  // The folder that we started in may be gone.
  const back = here.startsWith("/") ? here : "/";
  try {
    enter(folder);
    if (realPath(".") !== folder) throw new Error(`${folder} was moved meanwhile`);
    return act(`./${basename(path)}`);
  } finally {
    enter(back);
  }
}

function enter(folder: string): void {
  if (typeof native(folder) === "string") {
    process.chdir(folder);
    return;
  }
  // Only Linux has names that are not UTF-8, and `chdir` takes only text.
  const handle = openSync(native(folder), constants.O_DIRECTORY);
  try {
    process.chdir(`/proc/self/fd/${handle}`);
  } finally {
    closeSync(handle);
  }
}
