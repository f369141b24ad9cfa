import { join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { isFolderPath, parentOf } from "../fs/names.ts";
import { Tree } from "../fs/tree.ts";
import { Watcher } from "../fs/watcher.ts";
import { VersionStore } from "../history/versions.ts";
import { describeFailure } from "../history/writer.ts";
import type { Result } from "../inside/protocol.ts";
import { type CheckoutUse, type StoredCheckout, saveCheckout } from "../state/checkouts.ts";
import { namesIn } from "../state/folders.ts";
import { Connection, Disconnected, type InsideProcess } from "./connection.ts";
import type { Round, SyncContext, SyncHost } from "./context.ts";
import { FileCrossing } from "./files.ts";
import { Gates, type RoundKind } from "./gates.ts";
import { HeldFiles } from "./held.ts";
import { copyPackageFolders } from "./packages.ts";
import { Repositories } from "./repositories.ts";
import { survey } from "./survey.ts";
import { OUTDATED, Table } from "./table.ts";
import { keepUnlessDisconnected } from "./transfer.ts";
import { WayIn } from "./way-in.ts";
import { WayOut } from "./way-out.ts";

const debug = debugLog("workspace");

/** Starts the program inside. It is called again if the agent ends that program. */
export type Launch = () => Promise<InsideProcess>;

/** The pause between a change and its round, in which an editor finishes its save. */
const QUIET_MS = 12;
const LONGEST_PAUSE_MS = 1000;
/**
 * A flush gives up on a file that keeps changing, or a git that stays locked, after this many
 * rounds.
 */
const MOST_ROUNDS = 6;
const RETRY_MS = 50;
/** Up to this many folders, the end of a run checks them all, for writes that no watch reports. */
const RECHECKED_FOLDERS = 500;
/** Copying more than this takes long enough to say so. */
const MANY_FILES = 5000;
const KEPT_SPARE_BASES = 2000;

/** Keeps one folder on the host and its checkout in a sandbox alike. One round runs at a time. */
export class Synchroniser {
  readonly wayIn: WayIn;
  readonly repos: Repositories;
  readonly #checkout: StoredCheckout;
  readonly #context: SyncContext;
  readonly #held: HeldFiles;
  readonly #files: FileCrossing;
  readonly #gates: Gates;
  readonly #hostChecked: Promise<void>;
  #launch?: Launch;
  #connection?: Connection;
  #lastWork: Promise<unknown> = Promise.resolve();
  #timer?: NodeJS.Timeout;
  #pauseMs = QUIET_MS;
  #isRunning = false;
  #isClosed = false;
  #canCopyPackages = false;
  #lacksHistory = false;
  #gitFailure?: string;
  #reportedGitFailure?: string;
  #gitRetry?: NodeJS.Timeout;

  /** Begins to check the host's side at once, which overlaps the start of the sandbox. */
  constructor(checkout: StoredCheckout, use: CheckoutUse, host: SyncHost) {
    const { folder, record } = checkout;
    const tree = new Tree(record.place.root);
    const table = new Table(join(folder, "table"));
    if (rulesOf(use) !== rulesOf(record.use)) outdateJudgements(table);
    record.use = use;
    this.#checkout = checkout;
    this.#context = {
      ...host,
      record,
      tree,
      table,
      watcher: new Watcher(tree, () => this.#schedule()),
      bases: new VersionStore(join(folder, "bases")),
      inside: () => this.connection,
      again: new Set([""]),
      deferred: new Set(table.find("held").map(parentOf)),
    };
    this.wayIn = new WayIn(this.#context);
    this.repos = new Repositories(this.#context, this.wayIn);
    this.#held = new HeldFiles(this.#context);
    const wayOut = new WayOut(this.#context, this.wayIn, this.repos);
    this.#files = new FileCrossing(this.#context, {
      wayIn: this.wayIn,
      wayOut,
      repos: this.repos,
      held: this.#held,
    });
    this.#gates = new Gates(this.#context, this.repos);
    this.#hostChecked = this.#checkHost();
  }

  /** The folder on the host. */
  get root(): string {
    return this.#context.tree.root;
  }

  get connection(): Connection {
    if (!this.#connection) throw new Disconnected("The checkout has not been started.");
    return this.#connection;
  }

  /** Brings the checkout up to date. The agent may start once this resolves. */
  async start(launch: Launch): Promise<void> {
    this.#launch = launch;
    await this.#inTurn(async () => {
      await this.#settle({ isFilling: true, isFlush: true, retriesHeld: true });
      this.#checkout.record.isOpen = true;
      saveCheckout(this.#checkout);
    });
    this.#isRunning = true;
    this.#schedule();
  }

  /** Gives `finish` its way in: for a run that was killed, or after the first way has broken. */
  resume(launch: Launch): void {
    this.#launch = launch;
  }

  /** Resolves once all that either side wrote before this call has crossed. */
  flush(): Promise<void> {
    const kind = { isFilling: false, isFlush: true, retriesHeld: false };
    return this.#inTurn(async () => {
      if (this.#isRunning) await this.#settle(kind);
    });
  }

  /** Fetches the last changes, and puts what did not come out into the run's record. */
  finish(): Promise<void> {
    this.#isRunning = false;
    // Not in turn: a first copy that is still under way has nothing to fetch, and is not waited
    // for.
    if (!this.#checkout.record.isOpen) return Promise.resolve();
    return this.#inTurn(async () => {
      const { table, record, notify } = this.#context;
      if (!record.isOpen) return;
      const isWhole = !record.place.isKept || table.folders().length <= RECHECKED_FOLDERS;
      if (isWhole && this.#connection?.isOpen) {
        await this.#checkInside().catch(debug.dropped("recheck"));
      }
      this.#held.forgetUnfetched();
      await this.#settle({ isFilling: false, isFlush: true, retriesHeld: true });

      // An unfinished merge or rebase stays in the checkout, for the next run to go on with.
      const canGoOn = record.use.mode === "live" && record.place.isKept;
      const merging = this.repos
        .all()
        .filter((repo) => canGoOn && repo.whoIsMerging(false) === "agent");
      for (const repo of this.repos.all()) await repo.holdRest(merging.includes(repo));
      if (merging.length > 0)
        notify("The agent left a merge or rebase unfinished. The next run here goes on with it.");
      if (this.#held.hasUnfetched) throw new Error("some of the agent's files could not be stored");
      this.#held.setAside((path) => merging.some(({ folder }) => path.startsWith(folder)));
      table.save();
      record.isOpen = false;
      saveCheckout(this.#checkout);
      this.#dropSpareBases();
    });
  }

  /** Stops watching, and ends the program inside. */
  async close(): Promise<void> {
    this.#isRunning = false;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#connection?.close();
    await Promise.allSettled([this.#hostChecked, this.#lastWork]);
    this.#connection?.close();
    this.#context.watcher.close();
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const result = this.#lastWork.then(work);
    this.#lastWork = result.catch(debug.dropped("synchronise"));
    return result;
  }

  #schedule(): void {
    if (!this.#isRunning || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#inTurn(() => this.#roundInBackground()).catch(
        debug.dropped("synchronise in the background"),
      );
    }, this.#pauseMs).unref();
  }

  async #roundInBackground(): Promise<void> {
    this.#timer = undefined;
    if (!this.#isRunning) return;
    const started = performance.now();
    const kind = { isFilling: false, isFlush: false, retriesHeld: false };
    const hasRun = await this.#round(kind).then(() => true, debug.dropped("synchronise"));
    // While a build keeps writing, it gets at least a third of the time.
    const restMs = (performance.now() - started) / 2;
    this.#pauseMs = hasRun
      ? Math.min(Math.max(QUIET_MS, restMs), LONGEST_PAUSE_MS)
      : LONGEST_PAUSE_MS;
    if (!hasRun || this.#context.again.size > 0) this.#schedule();
    clearTimeout(this.#gitRetry);
    if (this.#gitFailure)
      this.#gitRetry = setTimeout(() => this.#schedule(), LONGEST_PAUSE_MS).unref();
  }

  /** Runs rounds until one leaves nothing to do. */
  async #settle(kind: RoundKind): Promise<void> {
    for (let count = 1; count <= MOST_ROUNDS; count++) {
      try {
        if (await this.#round(kind)) return;
      } catch (error) {
        if (!(error instanceof Disconnected) || this.#isClosed || count >= MOST_ROUNDS / 2)
          throw error;
      }
      // A failure that has lasted through one flush must not slow down every later one.
      const isLasting =
        this.#gitFailure !== undefined && this.#gitFailure === this.#reportedGitFailure;
      if (isLasting && this.#context.again.size === 0) return;
      if (this.#gitFailure) await sleep(RETRY_MS * count);
    }
    this.#reportedGitFailure = this.#gitFailure;
    if (this.#gitFailure) this.#context.notify(this.#gitFailure, "both");
    this.#schedule();
  }

  /** Compares what has changed, carries files, then git. Returns whether nothing is left to do. */
  async #round(kind: RoundKind): Promise<boolean> {
    const { again, deferred, watcher, table } = this.#context;
    if (!this.#connection?.isOpen) await this.#connect();
    await this.#hostChecked;
    await this.#poll(kind.isFilling);
    for (const folder of await watcher.take()) again.add(folder);
    const round = this.#gates.plan(kind);
    if (round.retriesHeld) moveAll(deferred, again);
    try {
      await this.#crossFiles(round);
    } catch (error) {
      // There is no telling how far it came.
      for (const folder of ["", ...table.folders()]) again.add(folder);
      throw error;
    } finally {
      this.repos.endRound();
      table.save();
    }
    await this.#crossGit(round);
    return again.size === 0 && !this.#gitFailure;
  }

  async #crossFiles(round: Round): Promise<void> {
    const { again } = this.#context;
    const folders = [...again];
    again.clear();
    const repoCount = this.repos.all().length;
    const { differences, newPackages } = await survey(this.#context, this.repos, round, folders);
    if (this.repos.all().length > repoCount) await this.#poll(round.isFilling);
    if (round.isFilling && (differences.length > MANY_FILES || newPackages.length > 0)) {
      this.#context.notify(`Copying ${this.root} into the sandbox. The first run takes longest.`);
    }
    await this.#files.carry(round, differences);
    if (!round.isFilling) return;
    if (this.#canCopyPackages) await copyPackageFolders(this.#context, this.#checkout, newPackages);
    const made = differences.map(({ path }) => path).filter(isFolderPath);
    await this.connection.ask("watch", { folders: made });
  }

  async #crossGit(round: Round): Promise<void> {
    const { again, deferred, tree } = this.#context;
    let hasChanged = false;
    this.#gitFailure = undefined;
    for (const repo of this.repos.all()) {
      const { base } = repo.record;
      try {
        if (this.#lacksHistory) await repo.refillHistory();
        if (await repo.cross(round)) hasChanged = true;
      } catch (error) {
        const why = describeFailure(keepUnlessDisconnected(error));
        this.#gitFailure = `Git's changes in ${tree.locate(repo.folder)} have not crossed: ${why}`;
        debug(this.#gitFailure);
      }
      // What git tracks and has committed decides about some files.
      if (round.isFilling || JSON.stringify(base) === JSON.stringify(repo.record.base)) continue;
      this.#gates.reconsider();
      await this.#shareTrackedPackages();
      if (this.#context.record.use.mode === "live") moveAll(deferred, again);
    }
    // A history that another checkout has refilled may still lack this one's objects.
    this.#lacksHistory = this.#gitFailure !== undefined && round.isFilling;
    if (hasChanged) saveCheckout(this.#checkout);
  }

  /** A package folder in which git has come to track a file crosses like any other from now on. */
  async #shareTrackedPackages(): Promise<void> {
    const { table, again } = this.#context;
    for (const path of table.find("apart").filter(isFolderPath)) {
      if (!(await this.repos.isTracked(path))) continue;
      table.set(path, {});
      again.add(parentOf(path));
    }
    this.repos.endRound();
  }

  /** Asks what has changed inside. Marks those folders, and tells each repository how it stands. */
  async #poll(isFilling: boolean): Promise<void> {
    const repos = this.repos.all();
    const answer = await this.connection.ask("poll", {
      repos: repos.map(({ folder }) => folder),
      isFilling,
      isOver: !isFilling && !this.#isRunning,
    });
    for (const [at, repo] of repos.entries()) repo.status = answer.repos[at] ?? undefined;
    if (answer.isPolling || this.#context.watcher.isPolling) {
      this.#context.notify(
        "There are too few inotify watches, so some changes take a second to cross. Raise fs.inotify.max_user_watches.",
      );
    }
    for (const folder of answer.folders) this.#context.again.add(folder);
  }

  async #connect(): Promise<void> {
    const { table, record } = this.#context;
    if (!this.#launch || this.#isClosed) throw new Disconnected("The sandbox has ended.");
    const isFirst = this.#connection === undefined;
    const program = await this.#launch().catch((cause: unknown) => {
      throw new Disconnected(`The checkout cannot be reached: ${messageOf(cause)}`, { cause });
    });
    this.#connection = new Connection(program, () => this.#schedule());
    const { isEmpty, hasHistory, arch } = await this.#checkInside();
    if (!isFirst) return;
    this.#canCopyPackages = process.platform === "linux" && arch === process.arch;
    this.#lacksHistory = !hasHistory;
    if (!isEmpty) return;
    // Its volume was removed. That must not pass for the agent's deleting every file.
    await this.#hostChecked;
    table.forget("");
    for (const repo of Object.values(record.repos)) {
      repo.base = {};
      repo.host = undefined;
    }
  }

  /** Has the program inside mark the folders that are not as the table has them. */
  #checkInside(): Promise<Result<"open">> {
    const { table, record } = this.#context;
    const { mountPoints } = record.place;
    return this.connection.ask("open", { digests: table.digests("inside"), mountPoints });
  }

  /** Marks the folders on the host that have changed since the last run. */
  async #checkHost(): Promise<void> {
    const { table, tree, watcher, again } = this.#context;
    let pausedAt = 0;
    for (const [folder, digest] of table.digests("host")) {
      if (performance.now() - pausedAt > 4) {
        await setImmediate();
        pausedAt = performance.now();
      }
      if (this.#isClosed) return;
      watcher.add(folder);
      if (tree.digest(folder) !== digest) again.add(folder);
    }
  }

  #dropSpareBases(): void {
    const { bases, table, record } = this.#context;
    const stored = namesIn(bases.folder);
    if (stored.length < (record.keptBases ?? 0) + KEPT_SPARE_BASES) return;
    const needed = table.insideIds();
    for (const id of stored) if (!needed.has(id)) bases.remove(id);
    record.keptBases = stored.filter((id) => needed.has(id)).length;
    saveCheckout(this.#checkout);
  }
}

/** All that decides what goes in. */
function rulesOf({ unmask, project }: CheckoutUse): string {
  return JSON.stringify([unmask, project]);
}

/** Has every file with a secret judged again. */
function outdateJudgements(table: Table): void {
  for (const note of ["hidden", "redacted", "unmasked"] as const) {
    for (const path of table.find(note)) table.set(path, { ...table.get(path), host: OUTDATED });
  }
  table.save();
}

function moveAll(from: Set<string>, to: Set<string>): void {
  for (const value of from) to.add(value);
  from.clear();
}
