import { join } from "node:path";
import { contentOf, type Entry, readBundle, type Snapshot } from "./format.ts";
import type { Store } from "./store.ts";

/** One path that differs. A side that is missing has nothing there. */
export interface Change {
  path: string;
  from?: Entry;
  to?: Entry;
}

/** What turns one snapshot into the other. A folder comes before what it holds. */
export function compare(store: Store, from: Snapshot, to: Snapshot): Change[] {
  const [before, after] = [idsByFolder(from), idsByFolder(to)];
  const changes: Change[] = [];
  for (const folder of [...new Set([...before.keys(), ...after.keys()])].sort()) {
    const entries = (own: Set<string> = new Set(), other?: Set<string>): Map<string, Entry> =>
      new Map(
        [...own]
          .flatMap((id) => (other?.has(id) ? [] : readBundle(store, id)))
          .map((one) => [one.name, one]),
      );
    const old = entries(before.get(folder), after.get(folder));
    const next = entries(after.get(folder), before.get(folder));
    for (const name of new Set([...next.keys(), ...old.keys()])) {
      const change = { path: join(folder, name), from: old.get(name), to: next.get(name) };
      if (!isSame(store, change.from, change.to)) changes.push(change);
    }
  }
  return changes;
}

/** What could not be read is never taken for a change, so nothing overwrites or removes it. */
export function isSame(store: Store, a?: Entry, b?: Entry): boolean {
  if (a?.kind === "unreadable" || b?.kind === "unreadable") return true;
  if (!a || !b) return a === b;
  return (
    a.kind === b.kind && (a.kind === "link" || a.mode === b.mode) && hasSameContent(store, a, b)
  );
}

export function hasSameContent(store: Store, a: Entry, b: Entry): boolean {
  if (a.size !== b.size) return false;
  return a.offset === undefined && b.offset === undefined
    ? a.id === b.id
    : contentOf(store, a).equals(contentOf(store, b));
}

function idsByFolder({ bundles }: Snapshot): Map<string, Set<string>> {
  const ids = new Map<string, Set<string>>();
  for (const { folder, id } of bundles)
    ids.set(folder, (ids.get(folder) ?? new Set<string>()).add(id));
  return ids;
}
