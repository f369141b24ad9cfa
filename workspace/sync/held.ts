import { parentOf } from "../fs/names.ts";
import { shown } from "../fs/paths.ts";
import { type Item, idInKey, keyOf, versionInKey } from "../fs/version.ts";
import type { HeldFile } from "../history/journal.ts";
import type { SyncContext } from "./context.ts";
import type { Difference } from "./survey.ts";
import { type Entry, OUTDATED, type Seen } from "./table.ts";
import type { Hold } from "./way-out.ts";

/** Keeps the agent's changes that do not come out. Each is fetched, so `apply` needs no sandbox. */
export class HeldFiles {
  readonly #context: SyncContext;
  /** How each held path stands inside, and why it is held. */
  readonly #held = new Map<string, { seen?: Seen; kind: Hold["kind"] }>();
  readonly #versions = new Set<string | undefined>();
  /** The paths whose content the host could not store. Only the checkout has those. */
  readonly #unfetched = new Set<string>();

  constructor(context: SyncContext) {
    this.#context = context;
  }

  get hasUnfetched(): boolean {
    return this.#unfetched.size > 0;
  }

  usesVersion(id: string): boolean {
    return this.#versions.has(id);
  }

  noteUnfetched(path: string): void {
    this.#unfetched.add(path);
  }

  /** Call before all paths are tried again. */
  forgetUnfetched(): void {
    this.#unfetched.clear();
  }

  async hold(
    change: Difference & { theirs?: Item; seenInside?: Seen },
    { kind, reason }: Hold,
    base?: Item,
  ): Promise<void> {
    const { journal, tree, table, deferred, again } = this.#context;
    const { path, entry, inside, theirs, seenInside } = change;
    if (kind === "conflict") this.release(path, entry);
    const earlier = this.#held.get(path);
    if (!earlier || earlier.kind !== kind || earlier.seen?.[1] !== seenInside?.[1]) {
      if (theirs) await journal.versions.put(theirs);
      // A large base serves neither a merge nor a patch.
      if (base && Buffer.isBuffer(base.content)) await journal.versions.put(base);
      const before = base?.version ?? versionInKey(entry.inside?.[1]);
      const call = this.#context.currentCall();
      const place = { root: tree.root, path };
      this.#announce({
        type: "held",
        ...place,
        before,
        after: theirs?.version,
        kind,
        reason,
        call,
      });
      this.#versions.add(idInKey(keyOf(before))).add(theirs?.version.id);
    }
    if (kind === "conflict") {
      table.set(path, { host: OUTDATED, inside: seenInside, note: entry.note });
      again.add(parentOf(path));
      return;
    }
    this.#held.set(path, { seen: seenInside, kind });
    table.set(path, { ...entry, held: inside ? seenInside?.[0] || "?" : "-" });
    deferred.add(parentOf(path));
  }

  release(path: string, entry: Entry): void {
    if (entry.held === undefined) return;
    const { journal, tree, table } = this.#context;
    journal.append({ type: "released", root: tree.root, path });
    this.#held.delete(path);
    table.set(path, { ...entry, held: undefined });
  }

  /**
   * Leaves the held changes to the run's record. The checkout's versions now count as old ones, so
   * the next run replaces them with the user's, and does not bring them out as its own.
   */
  setAside(isKept: (path: string) => boolean): void {
    const { table } = this.#context;
    for (const [path, { seen }] of this.#held) {
      if (!isKept(path))
        table.set(path, { host: OUTDATED, inside: seen, note: table.get(path)?.note });
    }
  }

  #announce(line: HeldFile): void {
    const { journal, tree, record, notify, onLine } = this.#context;
    journal.append(line);
    onLine(line);
    if (line.kind === "waiting" || line.path.endsWith("/")) return;
    const name = shown(record.use.project, tree.locate(line.path));
    if (line.kind === "conflict") {
      notify(
        `The user and the agent both changed ${name}. The user's version stays, and the agent's is kept.`,
        "both",
      );
    } else notify(`The change to ${name} stays in the sandbox: ${line.reason}.`, "agent");
  }
}
