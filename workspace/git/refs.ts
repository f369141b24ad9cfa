import { relative } from "node:path";
import { isWithin } from "../fs/paths.ts";
import { contentOf, readBundle, type Snapshot } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";
import type { Repo } from "./layout.ts";

export interface Refs {
  /** The branch that `HEAD` names, in full. Unset: it is detached. */
  branch?: string;
  /** Object ids by full name, `HEAD` included. */
  ids: Map<string, string>;
  /** Newest first, each with the branch that it was made on. */
  stashes: { id: string; branch: string }[];
}

export interface RefChange {
  name: string;
  from?: string;
  to?: string;
}

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const BAD_NAME = /[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/u;

/** A checkout's refs as a snapshot has them. They are read as data, so no git ever runs in an agent's `.git`. */
export function refsIn(store: Store, snapshot: Snapshot, { gitDir, commonDir }: Repo): Refs {
  const files = new Map<string, string>();
  for (const { folder, id } of snapshot.bundles) {
    if (
      ![gitDir, commonDir, `${commonDir}/logs/refs`].includes(folder) &&
      !isWithin(`${commonDir}/refs`, folder)
    )
      continue;
    for (const entry of readBundle(store, id)) {
      const name =
        folder === gitDir && entry.name === "HEAD"
          ? "HEAD"
          : `/${relative(commonDir, `${folder}/${entry.name}`)}`;
      const isRef =
        /^(HEAD$|\/packed-refs$|\/logs\/refs\/stash$|\/refs\/)/.test(name) &&
        entry.kind === "file" &&
        entry.size < 256 << 20;
      if (isRef) files.set(name.replace(/^\//, ""), contentOf(store, entry).toString().trim());
    }
  }
  const packed = (files.get("packed-refs") ?? "")
    .split("\n")
    .map((line) => line.split(" ").reverse());
  const ids = new Map<string, string>();
  for (const [name = "", id = ""] of [...packed, ...files]) {
    if (OBJECT_ID.test(id) && (name === "HEAD" || isRefName(name))) ids.set(name, id);
  }
  const named = /^ref: (refs\/heads\/.+)$/.exec(files.get("HEAD") ?? "")?.[1];
  const branch = named && isRefName(named) ? named : undefined;
  const tip = branch && ids.get(branch);
  if (tip) ids.set("HEAD", tip);
  const log = (files.get("logs/refs/stash") ?? "").matchAll(
    /^\w+ (\w+) [^\t\n]*(?:\t(?:WIP on|On) ([^:\n]+):)?/gm,
  );
  const stashes = Array.from(log, ([, id = "", on]) => ({
    id,
    branch: `refs/heads/${on}`,
  })).reverse();
  return { branch, ids, stashes: stashes.filter(({ id }) => OBJECT_ID.test(id)) };
}

/** `HEAD` counts only when it names something else, not when its branch moves. */
export function compareRefs(before: Refs, after: Refs): RefChange[] {
  const value = ({ branch, ids }: Refs, name: string): string | undefined =>
    (name === "HEAD" && branch) || ids.get(name);
  return [...new Set(["HEAD", ...before.ids.keys(), ...after.ids.keys()])]
    .sort()
    .map((name) => ({ name, from: value(before, name), to: value(after, name) }))
    .filter(({ from, to }) => from !== to);
}

function isRefName(name: string): boolean {
  return name.startsWith("refs/") && !BAD_NAME.test(name);
}
