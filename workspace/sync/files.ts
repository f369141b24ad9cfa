import { codeOf } from "../../common/errors.ts";
import { isFolderPath, parentOf } from "../fs/names.ts";
import { shown } from "../fs/paths.ts";
import { ChangedMeanwhile, type Found } from "../fs/tree.ts";
import { type Item, idInKey, isText, keyOf, lastingStamp, versionInKey } from "../fs/version.ts";
import { describeFailure, mergeText, withHostMode, writeOnHost } from "../history/writer.ts";
import { isEditorDraft } from "../rules/secrets.ts";
import type { Round, SyncContext } from "./context.ts";
import type { HeldFiles } from "./held.ts";
import type { Repositories } from "./repositories.ts";
import { Sender } from "./sender.ts";
import type { Difference } from "./survey.ts";
import { OUTDATED, type Seen } from "./table.ts";
import { fetchItems, inBatches, keepUnlessDisconnected } from "./transfer.ts";
import type { Shown, WayIn } from "./way-in.ts";
import type { WayOut } from "./way-out.ts";

/** What `FileCrossing` works with, besides the context. */
export interface FileParts {
  wayIn: WayIn;
  wayOut: WayOut;
  repos: Repositories;
  held: HeldFiles;
}

/** A difference whose contents have been read, as far as their stamps called for it. */
interface Compared extends Difference {
  ours?: Found;
  theirs?: Item;
  seenOnHost?: Seen;
  seenInside?: Seen;
  hasUserChanged: boolean;
}

/**
 * Of a larger file that one call writes many times, such as a log, only the last version is kept.
 */
const KEPT_DRAFT_BYTES = 256 << 10;

/** How long an editor may take to give a file that it has written its real name. */
const EDITOR_SAVE_MS = 2000;

/** Carries changed files across, in both directions. */
export class FileCrossing {
  readonly #context: SyncContext;
  readonly #parts: FileParts;
  /** What each path last got from the agent, and in which call, if that version may be dropped. */
  readonly #drafts = new Map<string, { id: string; call?: string }>();
  /** How often each large version is on record. */
  readonly #uses = new Map<string, number>();

  constructor(context: SyncContext, parts: FileParts) {
    this.#context = context;
    this.#parts = parts;
  }

  async carry(round: Round, differences: readonly Difference[]): Promise<void> {
    const { journal, table } = this.#context;
    const inside = this.#context.inside();
    const sender = new Sender(inside, round.isFilling);
    const userFiles = differences.filter(
      (one) => hasNewStamp(one, "host") && !isFolderPath(one.path),
    );
    this.#parts.wayIn.learnSecrets(userFiles.map(({ path }) => path));

    const sizeInside = (one: Difference): number =>
      (hasNewStamp(one, "inside") && one.inside?.size) || 0;
    for (const batch of inBatches(removalsFirst(differences), sizeInside)) {
      const wanted = batch.flatMap((one) =>
        one.inside && hasNewStamp(one, "inside") ? [[one.path, one.inside] as const] : [],
      );
      const fetched = await fetchItems(inside, journal.versions, wanted);
      for (const difference of batch) {
        try {
          const theirs = fetched.get(difference.path);
          if (theirs instanceof Error) throw theirs;
          await this.#carryOne(round, sender, difference, theirs);
        } catch (error) {
          this.#fail(difference.path, keepUnlessDisconnected(error), fetched.get(difference.path));
        }
      }
      if (!round.isFilling) table.save();
    }
    await sender.finish();
  }

  async #carryOne(
    round: Round,
    sender: Sender,
    difference: Difference,
    theirs?: Item,
  ): Promise<void> {
    const { tree, table, deferred } = this.#context;
    const { path, host, inside, entry } = difference;
    const ours = host && hasNewStamp(difference, "host") ? await tree.read(path, host) : undefined;
    const seenOnHost: Seen | undefined = ours
      ? [lastingStamp(ours.stat), keyOf(ours.version) ?? ""]
      : host && entry.host;
    const seenInside: Seen | undefined =
      theirs && inside
        ? [lastingStamp(inside), keyOf(theirs.version) ?? ""]
        : inside && entry.inside;
    const hasUserChanged = seenOnHost?.[1] !== entry.host?.[1];
    const hasAgentChanged = seenInside?.[1] !== entry.inside?.[1];
    const compared = { ...difference, ours, theirs, seenOnHost, seenInside, hasUserChanged };

    if (hasAgentChanged) return this.#carryOut(round, compared);
    this.#parts.held.release(path, entry);
    if (!hasUserChanged)
      table.set(path, { host: seenOnHost, inside: seenInside, note: entry.note });
    else if (round.isWayInOpen(path)) await this.#carryIn(round, sender, compared);
    else deferred.add(parentOf(path));
  }

  async #carryIn(round: Round, sender: Sender, compared: Compared): Promise<void> {
    const { tree, table, again } = this.#context;
    const { path, ours, inside, seenOnHost, seenInside } = compared;
    // The name that it is about to get may make it a secret.
    if (ours && isEditorDraft(path) && Math.abs(Date.now() - ours.stat.mtime) < EDITOR_SAVE_MS) {
      again.add(parentOf(path));
      return;
    }
    const { item, note } = await this.#show(round, path, ours);
    const key = keyOf(item?.version);
    if (item) await this.#keepAsBase(round, path, item);
    if (key === seenInside?.[1])
      return table.set(path, { host: seenOnHost, inside: seenInside, note });

    await sender.add({
      path,
      item,
      expected: inside && { stamp: inside.stamp, id: idInKey(seenInside?.[1]) ?? "" },
      verify: () => ours && tree.assertUnchanged(path, ours.stat.stamp),
      onDone: (outcome) => {
        if (outcome instanceof Error) return this.#fail(path, outcome);
        table.set(path, { host: seenOnHost, inside: key ? [outcome, key] : undefined, note });
        // Listing a new folder is what sets its watch.
        if (isFolderPath(path) && !round.isFilling) again.add(path);
      },
    });
  }

  async #carryOut(round: Round, compared: Compared): Promise<void> {
    const { tree, table } = this.#context;
    const { held, wayOut } = this.#parts;
    const { path, host, entry, theirs, seenOnHost, seenInside, hasUserChanged } = compared;
    const current = compared.ours ?? (host && (await tree.read(path, host)));
    if (hasUserChanged) {
      const { item, note } = await this.#show(round, path, current);
      const isSame = [item, current].some((one) => keyOf(one?.version) === seenInside?.[1]);
      if (isSame) {
        // If the agent itself wrote the secret, there is nothing to hide from it.
        const isAgentsOwn = keyOf(current?.version) === seenInside?.[1] && note !== "obeyed";
        if (isAgentsOwn) this.#parts.wayIn.remember(path, undefined);
        held.release(path, entry);
        if (theirs) await this.#keepAsBase(round, path, theirs);
        return table.set(path, {
          host: seenOnHost,
          inside: seenInside,
          note: isAgentsOwn ? undefined : note,
        });
      }
    }

    const hold = await wayOut.judge(round, path, current, theirs);
    if (hold) return held.hold(compared, hold, await this.#findBase(compared, current));
    // A change outweighs a removal, on either side.
    if (!hasUserChanged || !current) return this.#land(round, compared, current, theirs);
    const base = await this.#findBase(compared, current);
    const merged = base && theirs && (await mergeText(base, current, theirs));
    if (merged) await this.#land(round, compared, current, merged);
    else await held.hold(compared, { kind: "conflict", reason: "you changed it too" }, base);
  }

  /** Writes the agent's version, or one merged from it, to the user's file. */
  async #land(round: Round, compared: Compared, current?: Found, arriving?: Item): Promise<void> {
    const { tree, table, journal, again } = this.#context;
    const { path, entry, theirs, seenInside } = compared;
    const call = this.#context.currentCall();
    const next = arriving && withHostMode(arriving, current?.version);
    let stamp: string;
    try {
      if (next) await journal.versions.put(next);
      if (theirs) await this.#keepAsBase(round, path, theirs);
      stamp = await writeOnHost(journal, tree, path, { current, next, call });
    } catch (error) {
      if (error instanceof ChangedMeanwhile || codeOf(error) === "ENOTEMPTY") throw error;
      const hold = { kind: "failed", reason: describeFailure(error) } as const;
      return this.#parts.held.hold(compared, hold, await this.#findBase(compared, current));
    }
    this.#parts.held.release(path, entry);
    const isMerged = arriving !== theirs;
    const landed: Seen | undefined = next && [stamp, keyOf(next.version) ?? ""];
    const note = entry.note === "unmasked" ? entry.note : undefined;
    table.set(path, { host: isMerged ? OUTDATED : landed, inside: seenInside, note });
    if (isMerged) again.add(parentOf(path));
    if (isFolderPath(path)) again.add(path);
    this.#dropDraft(path, current, next, call);
    const versions = { before: current?.version, after: next?.version };
    this.#context.onLine({ type: "file", root: tree.root, path, ...versions, call });
  }

  async #show(round: Round, path: string, ours?: Item): Promise<Shown> {
    const { wayIn, repos } = this.#parts;
    const wasSecret = wayIn.noteOn(path) !== undefined;
    const result = ours ? await wayIn.judge(path, ours, () => repos.isCommitted(path, ours)) : {};
    wayIn.remember(path, result.note);
    if (!round.isFilling && !wasSecret && wayIn.noteOn(path)) {
      const { tree, record } = this.#context;
      const name = shown(record.use.project, tree.locate(path));
      this.#context.notify(
        `A secret in ${name} is hidden from the agent. To show it: --unmask PATH`,
      );
    }
    return result;
  }

  /** The version that the agent started from, if it can still be had. */
  async #findBase({ entry }: Compared, current?: Item): Promise<Item | undefined> {
    const version = versionInKey(entry.inside?.[1]);
    if (!version) return undefined;
    if (current && keyOf(current.version) === keyOf(version)) return current;
    const content =
      this.#context.bases.read(version.id) ?? (await this.#parts.repos.findBlob(version.id));
    return content && { version: { ...version, size: content.length }, content };
  }

  async #keepAsBase(round: Round, path: string, item: Item): Promise<void> {
    if (item.version.kind !== "file" || !isText(item.content)) return;
    // Asking costs a read of the whole index, which only the first copy of a project repays.
    if (round.isFilling && (await this.#parts.repos.isInIndex(path, item.version.id))) return;
    await this.#context.bases.put(item);
  }

  #dropDraft(path: string, current?: Item, next?: Item, call?: string): void {
    const { journal, bases } = this.#context;
    const draft = this.#drafts.get(path);
    this.#drafts.delete(path);
    const isReplaced = draft && draft.id === current?.version.id && draft.call === call;
    const countUse = (id: string): unknown => this.#uses.set(id, (this.#uses.get(id) ?? 0) + 1);
    if (current && !isReplaced && current.version.size > KEPT_DRAFT_BYTES)
      countUse(current.version.id);
    if (next && next.version.size > KEPT_DRAFT_BYTES) {
      countUse(next.version.id);
      this.#drafts.set(path, { id: next.version.id, call });
    }
    if (!isReplaced || !next || this.#uses.get(draft.id) !== 1) return;
    if (this.#parts.held.usesVersion(draft.id)) return;
    this.#uses.delete(draft.id);
    for (const store of [journal.versions, bases]) store.remove(draft.id);
  }

  /** The path stays as it is in the table, so it is tried again. */
  #fail(path: string, error: Error, fetched?: Item | Error): void {
    const { table, tree, again, deferred } = this.#context;
    if (error instanceof ChangedMeanwhile) again.add(parentOf(path));
    else if (isFolderPath(path) && error.message.startsWith("ENOTEMPTY")) {
      // The other side has put something in it. As a new folder, it now crosses the other way.
      table.set(path, {});
      again.add(parentOf(path));
    } else {
      deferred.add(parentOf(path));
      if (fetched) this.#parts.held.noteUnfetched(path);
      const way = fetched ? "out of" : "into";
      const why = describeFailure(error);
      this.#context.notify(
        `${tree.locate(path)} could not be copied ${way} the sandbox: ${why}.`,
        "both",
      );
    }
  }
}

function hasNewStamp(difference: Difference, side: "host" | "inside"): boolean {
  const stat = difference[side];
  return stat !== undefined && stat.stamp !== difference.entry[side]?.[0];
}

/**
 * Removed files, then removed folders from the deepest up, then the rest. That frees each name
 * first.
 */
function removalsFirst(differences: readonly Difference[]): Difference[] {
  const isRemoval = ({ host, inside, entry }: Difference): boolean =>
    Boolean((entry.host && !host) || (entry.inside && !inside));
  const removals = differences.filter(isRemoval);
  const folders = removals.filter(({ path }) => isFolderPath(path));
  return [
    ...removals.filter(({ path }) => !isFolderPath(path)),
    ...folders.sort((a, b) => b.path.length - a.path.length),
    ...differences.filter((one) => !isRemoval(one)),
  ];
}
