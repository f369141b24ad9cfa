import { isFolderPath, nameOf } from "../fs/names.ts";
import { isWithinAny } from "../fs/paths.ts";
import type { Listing } from "../fs/tree.ts";
import type { Stat } from "../fs/version.ts";
import { describeFailure } from "../history/writer.ts";
import type { Round, SyncContext } from "./context.ts";
import type { Repositories } from "./repositories.ts";
import type { Entry } from "./table.ts";

/** A path that is not as the table has it, on one side or both. */
export interface Difference {
  path: string;
  host?: Stat;
  inside?: Stat;
  entry: Entry;
}

export interface Survey {
  /** A folder comes before what it holds. */
  differences: Difference[];
  /** Package folders that the host has got and the checkout lacks. */
  newPackages: string[];
}

const FOLDERS_AT_ONCE = 200;

/** Lists folders on both sides, and goes down into each subfolder that has come, gone or moved. */
export async function survey(
  context: SyncContext,
  repos: Repositories,
  round: Round,
  changed: Iterable<string>,
): Promise<Survey> {
  const { table, tree, watcher } = context;
  const { excluded } = context.record.use;
  const { scope } = context.record.place;
  const found: Survey = { differences: [], newPackages: [] };
  const queue = new Set([...changed].filter((folder) => folder === "" || table.has(folder)).sort());

  function listOnHost(folder: string): Listing | undefined {
    watcher.add(folder);
    const listing = tree.list(folder);
    if (!listing) watcher.remove(folder);
    return listing;
  }

  /**
   * Whether each side keeps its own: git's folder, our own state, and packages that git does not
   * track.
   */
  async function isApart({ path, host, inside, entry }: Difference): Promise<boolean> {
    const kinds = [host?.kind, inside?.kind];
    if (kinds.includes("too-long")) {
      context.notify(
        `${tree.locate(path)} does not cross: its path is too long for the system.`,
        "both",
      );
      return true;
    }
    if (kinds.includes("git") || isWithinAny(excluded, tree.locate(path))) return true;
    if (isFolderPath(path) && repos.isGitFolder(tree.locate(path))) return true;
    return kinds.includes("packages") && (entry.note === "apart" || !(await repos.isTracked(path)));
  }

  async function compare(folder: string, onHost?: Listing, inCheckout?: Listing): Promise<void> {
    const entries = table.entriesOf(folder);
    if (onHost?.has(".git") || inCheckout?.has(".git")) repos.add(folder);
    const names = new Set([
      ...(onHost?.keys() ?? []),
      ...(inCheckout?.keys() ?? []),
      ...entries.keys(),
    ]);
    if (names.size === 0 && !onHost && !inCheckout && folder !== "") table.forget(folder);
    for (const name of names) {
      const path = folder + name;
      const entry = entries.get(name) ?? {};
      const one = { path, host: onHost?.get(name), inside: inCheckout?.get(name), entry };
      const isUnknownFolder = isFolderPath(name) && entry.note !== "apart" && !table.has(path);
      if (!isUnknownFolder && !differs(one, round)) continue;
      if (await isApart(one)) {
        keepApart(one);
        continue;
      }
      // Of the rest of a repository, only what git tracks goes in.
      const isBeyondScope =
        !path.startsWith(scope) && !(isFolderPath(path) && scope.startsWith(path));
      if (isBeyondScope && one.host && !entry.host && !(await repos.isTracked(path))) {
        context.deferred.add(folder);
        continue;
      }
      found.differences.push(entry.note === "apart" ? { ...one, entry: {} } : one);
      if (isFolderPath(name)) queue.add(path);
    }
  }

  function keepApart({ path, host, inside, entry }: Difference): void {
    if (isFolderPath(path)) table.forget(path);
    const isNew = host?.kind === "packages" && !entry.host && !inside;
    if (isNew && nameOf(path) === "node_modules/" && path.startsWith(scope))
      found.newPackages.push(path);
    table.set(path, {
      host: host && [host.stamp, ""],
      inside: inside && [inside.stamp, ""],
      note: "apart",
    });
  }

  for (let done = 0; done < queue.size; ) {
    const folders = [...queue].slice(done, done + FOLDERS_AT_ONCE);
    done += folders.length;
    const listings = await context.inside().ask("list", { folders });
    for (const [at, folder] of folders.entries()) {
      const listed = listings[at];
      let onHost: Listing | undefined;
      try {
        // A folder that cannot be read must not pass for an empty one.
        if (listed !== null && !Array.isArray(listed)) throw new Error(listed?.error);
        onHost = listOnHost(folder);
      } catch (error) {
        context.notify(`${tree.locate(folder)} is passed over: ${describeFailure(error)}.`);
        context.deferred.add(folder);
        continue;
      }
      await compare(folder, onHost, listed ? new Map(listed) : undefined);
    }
  }
  return found;
}

function differs({ host, inside, entry }: Difference, { retriesHeld }: Round): boolean {
  if (host?.stamp !== entry.host?.[0]) return true;
  if (entry.held === undefined) return inside?.stamp !== entry.inside?.[0];
  return retriesHeld || (inside?.stamp ?? "-") !== entry.held;
}
