import { renameSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { withoutSlash } from "../fs/names.ts";
import { inspect } from "../fs/paths.ts";
import { blobId } from "../fs/version.ts";
import { Authorship } from "../git/authorship.ts";
import {
  decideGit,
  followsBothWays,
  type GitSides,
  incomingChanges,
  outgoingChanges,
} from "../git/decide.ts";
import { createOnHost, factsOf, writeGitOnHost } from "../git/host.ts";
import { repoAt } from "../git/layout.ts";
import { admitPack, presentObjects } from "../git/objects.ts";
import {
  fingerprintOf,
  objectFormatOf,
  readGitState,
  readOperation,
  stateFolders,
} from "../git/read-state.ts";
import { Git } from "../git/run.ts";
import { readGitSettings } from "../git/settings.ts";
import {
  compareStates,
  type GitChange,
  type GitState,
  headCommit,
  objectsIn,
  objectsInChanges,
  withChanges,
} from "../git/state.ts";
import type { RepoStatus } from "../inside/protocol.ts";
import type { RepoRecord } from "../state/checkouts.ts";
import type { Round, SyncContext } from "./context.ts";
import { exchangeLfsObjects, fetchPack, sendObjects } from "./git-objects.ts";
import { GitView } from "./git-view.ts";
import type { WayIn } from "./way-in.ts";

/** The user's repository as it is, and as the agent may have it. */
interface HostReading {
  fingerprint: string;
  actual: GitState;
  view: GitState;
}

/**
 * Carries one repository's state across. Inside it is always a plain `.git`, whatever the host has.
 */
export class RepoCrossing {
  /** The folder that holds its `.git`. */
  readonly folder: string;
  readonly record: RepoRecord;
  /** How it stood inside at the start of this round. Absent: there is none. */
  status?: RepoStatus;
  /** In a copy: the agent has left the commit that the user is on. */
  hasDiverged = false;
  readonly #context: SyncContext;
  readonly #view: GitView;
  #deletionSeenAt?: string;
  #host?: HostReading;
  #inside?: { fingerprint: string; state: GitState };

  constructor(context: SyncContext, wayIn: WayIn, folder: string, record: RepoRecord) {
    this.#context = context;
    this.#view = new GitView(folder, wayIn);
    this.folder = folder;
    this.record = record;
  }

  /** The user's repository, if there is one. */
  openGit(): Git | undefined {
    const { tree } = this.#context;
    const repo = tree.hasFolder(this.folder) ? repoAt(tree.locate(this.folder)) : undefined;
    return repo && new Git(repo);
  }

  /**
   * Who is in a merge or rebase that the other side does not share. The user's goes in at the
   * start.
   */
  whoIsMerging(isFilling: boolean): "user" | "agent" | undefined {
    const { operation } = this.record.base;
    if (this.status?.operation !== undefined && this.status.operation !== operation) return "agent";
    const git = isFilling ? undefined : this.openGit();
    const users = git && readOperation(git.repo);
    return users !== undefined && users !== operation ? "user" : undefined;
  }

  /** Returns whether anything had changed on either side. */
  async cross(round: Round): Promise<boolean> {
    const { record, status } = this;
    const isInOpen = round.isWayInOpen(this.folder);
    const isOutOpen = round.whyWayOutClosed(this.folder) === undefined;
    const git = this.openGit() ?? (await this.#followMissingHost(round));
    if (!git || (!isInOpen && !isOutOpen)) return false;
    const fingerprint = this.#watchHost(git);
    if (fingerprint === record.host && status?.fingerprint === record.inside) return false;
    if (!status?.isKnown && !(await this.#prepareInside(round, git))) return false;

    const [host, inside] = await Promise.all([
      this.#readHost(git, fingerprint),
      this.#readInside(),
    ]);
    const sides = { base: record.base, host: host.view, inside };
    // One may have begun since the round was planned. The next round then pauses.
    const isNew = (state: GitState): boolean =>
      state.operation !== undefined && state.operation !== record.base.operation;
    if (isNew(inside) || (isNew(host.view) && !round.isFilling)) {
      this.#context.again.add("");
      return false;
    }
    if (isOutOpen) {
      if (!round.isFlush) this.#awaitCalm(sides);
      const agreed = await this.#carryOut(git, sides, host.actual);
      await this.#carryIn(git, sides, incomingChanges(sides, agreed), agreed);
      record.base = agreed;
    } else await this.#carryInOnly(git, sides);
    record.host = fingerprint;
    record.inside = status?.fingerprint;
    return true;
  }

  /** Sends every object again, to a history that was removed from under a checkout. */
  async refillHistory(): Promise<void> {
    const git = this.openGit();
    if (!git || !this.status?.isKnown) return;
    await this.#context
      .inside()
      .ask("prepareGit", { repo: this.folder, format: objectFormatOf(git.repo) });
    const wanted = objectsIn(Object.entries(this.record.base));
    await sendObjects(this.#context, git, this.folder, { wanted, candidates: [], isWhole: true });
  }

  /** At the end of a run: puts into its record what the agent did in git that has not come out. */
  async holdRest(isKept: boolean): Promise<void> {
    const { record, status } = this;
    const { journal, tree } = this.#context;
    if (!status) return;
    const isSettled =
      status.fingerprint === record.inside && this.#context.record.use.mode === "live";
    if (isSettled && status.operation === undefined) return;
    const inside = await this.#readInside();
    const base = status.isKnown ? record.base : {};
    const changes = compareStates(base, inside).filter(({ key }) => followsBothWays(key));
    // `apply` must know if a copy was made in the middle of a merge.
    const isCopyOfMerge = base.operation !== undefined && this.#context.record.use.mode === "copy";
    if (changes.length === 0 && !isCopyOfMerge) return;

    if (this.#context.record.use.mode !== "read-only") {
      const git = this.openGit();
      const lent = objectsIn(Object.entries(base));
      // If the project is gone, the pack must stand by itself.
      const known = git ? await presentObjects(git, lent) : [];
      const wanted = git ? objectsInChanges(changes) : objectsIn(Object.entries(inside));
      const draft = await fetchPack(this.#context, this.folder, { wanted, known });
      const pack = basename(draft).replace(".tmp", ".pack");
      renameSync(draft, journal.versions.pathOf(pack));
      if (git && base["config:filter.lfs.clean"])
        await exchangeLfsObjects(this.#context, git.repo.commonDir);
      const repo = tree.locate(this.folder);
      journal.append({ type: "held-git", repo, base, inside, format: status.format, pack });
    }
    if (isKept) return;
    // The next run takes the agent's state for an old one of the user's, and replaces it.
    record.base = withChanges(base, changes);
    record.host = undefined;
    if (!status.isKnown) await this.#context.inside().ask("removeGit", { repo: this.folder });
  }

  /**
   * Only the checkout has this repository: the agent has made it, or the user has removed theirs.
   */
  async #followMissingHost(round: Round): Promise<Git | undefined> {
    const { journal, tree } = this.#context;
    const { record, status } = this;
    // Until a command has ended, a clone may be half done.
    if (!status || !round.isFlush) return undefined;
    const state = await this.#readInside();
    const isUntouched = compareStates(record.base, state).every(({ key }) => !followsBothWays(key));
    if (status.isKnown && isUntouched) {
      if (!round.isWayInOpen(this.folder)) return undefined;
      await this.#context.inside().ask("removeGit", { repo: this.folder });
      this.status = undefined;
      record.base = {};
      this.#context.again.add(this.folder);
      return undefined;
    }
    const place = tree.locate(this.folder);
    const isFree = tree.hasFolder(this.folder) && !inspect(`${place}/.git`);
    const isInScope = this.folder.startsWith(this.#context.record.place.scope);
    if (!isFree || !isInScope || round.whyWayOutClosed(this.folder)) return undefined;
    const call = this.#context.currentCall();
    const git = await createOnHost(journal, place, { format: status.format, state, call });
    await this.#context.inside().ask("prepareGit", { repo: this.folder, format: status.format });
    status.isKnown = true;
    record.base = await readGitState(git);
    return git;
  }

  /** Makes the repository inside, or takes on one that the agent has made in its place. */
  async #prepareInside(round: Round, git: Git): Promise<boolean> {
    const wasShared = Object.keys(this.record.base).length > 0;
    if (!round.isWayInOpen(this.folder) || (!round.isFlush && (wasShared || this.status)))
      return false;
    // A submodule or nested repository that the agent has removed stays so for this run.
    const isRemoved = wasShared && !this.status && this.folder !== "";
    if (isRemoved && !(round.isFilling && this.#context.table.get(this.folder)?.inside))
      return false;
    await this.#context
      .inside()
      .ask("prepareGit", { repo: this.folder, format: objectFormatOf(git.repo) });
    // With no base, nothing that is missing inside counts as deleted.
    this.record.base = {};
    this.#inside = undefined;
    return true;
  }

  /** Refs also vanish one by one while a `.git` is removed. So a deletion must be seen twice. */
  #awaitCalm(sides: GitSides): void {
    const isDeletion = ({ key, to }: GitChange): boolean => !to && /^(refs\/|stash:)/.test(key);
    const fingerprint = this.status?.fingerprint;
    if (!outgoingChanges(sides).some(isDeletion) || this.#deletionSeenAt === fingerprint) return;
    this.#deletionSeenAt = fingerprint;
    throw new Error("git is still at work inside");
  }

  async #carryOut(git: Git, sides: GitSides, actual: GitState): Promise<GitState> {
    const { journal, stateDir, record, notify } = this.#context;
    const outgoing = outgoingChanges(sides).filter(({ key, to }) => to !== sides.host[key]);
    if (outgoing.length === 0) return sides.host;
    const authorship = new Authorship(git, stateDir);
    const needed = objectsInChanges(outgoing);
    const present = new Set(await presentObjects(git, needed));
    const wanted = needed.filter((id) => !present.has(id));
    if (wanted.length > 0) {
      const both = objectsIn([...Object.entries(sides.base), ...Object.entries(sides.host)]);
      const pack = await fetchPack(this.#context, this.folder, {
        wanted,
        known: await presentObjects(git, both),
      });
      await admitPack(git, pack).finally(() => rmSync(pack, { force: true }));
    }
    await authorship.noteAgentCommits(
      objectsInChanges(outgoing.filter(({ key }) => !key.startsWith("index:"))),
    );
    if (sides.host["config:filter.lfs.clean"])
      await exchangeLfsObjects(this.#context, git.repo.commonDir);

    const { name } = record.use;
    const hasHidden = this.#view.hiddenPaths().length > 0;
    const isHidden = (path: string): boolean => this.#view.isHidden(path);
    const facts = factsOf(git, authorship, { name, host: actual, hasHidden, isHidden });
    const { agreed, notices } = await decideGit(sides, facts);
    const changes = compareStates(sides.host, agreed);
    const call = this.#context.currentCall();
    await writeGitOnHost(journal, git, {
      current: actual,
      changes,
      reason: `sandbox ${name}`,
      call,
    });
    if (changes.length > 0)
      this.#context.onLine({ type: "git", repo: git.repo.workTree, changes, call });
    for (const notice of notices) notify(notice, "both");
    // If the way in now fails, the next round must not take these for changes of the user's.
    const arrived = changes.filter(({ key, to }) => sides.inside[key] === to);
    this.record.base = withChanges(sides.base, arrived);
    return agreed;
  }

  async #carryIn(git: Git, sides: GitSides, changes: GitChange[], next: GitState): Promise<void> {
    if (changes.length === 0) return;
    const isWhole =
      sides.base["file:shallow"] !== undefined && changes.some(({ key }) => key === "file:shallow");
    const all = objectsIn([...Object.entries(next), ...Object.entries(sides.base)]);
    const wanted = isWhole ? all : objectsInChanges(changes);
    await sendObjects(this.#context, git, this.folder, { wanted, candidates: all, isWhole });
    if (next["config:filter.lfs.clean"])
      await exchangeLfsObjects(this.#context, git.repo.commonDir);
    const skipped = (next.skipped ?? "").split("\0").filter(Boolean);
    const unskipped = (sides.base.skipped ?? "")
      .split("\0")
      .filter((path) => path && !skipped.includes(path));
    this.#inside = undefined;
    await this.#context
      .inside()
      .ask("writeGit", { repo: this.folder, current: sides.inside, changes, skipped, unskipped });
  }

  /**
   * With the way out closed, the user's changes go in for as long as the agent stays on their
   * commit.
   */
  async #carryInOnly(git: Git, sides: GitSides): Promise<void> {
    const { base, host, inside } = sides;
    const isNew = base.HEAD === undefined;
    this.hasDiverged =
      !isNew && (inside.HEAD !== base.HEAD || headCommit(inside) !== headCommit(base));
    if (this.hasDiverged) return;
    const isFree = ({ key }: GitChange): boolean =>
      isNew || !followsBothWays(key) || inside[key] === base[key] || inside[key] === host[key];
    await this.#carryIn(git, sides, incomingChanges(sides, host).filter(isFree), host);
    this.record.base = withChanges(base, compareStates(base, host).filter(isFree));
  }

  /** Sets the watches on the user's repository, and returns its fingerprint. */
  #watchHost(git: Git): string {
    const folders = stateFolders(git.repo);
    for (const place of folders) if (inspect(place)) this.#context.watcher.addTrigger(place);
    const hidden = blobId(Buffer.from(this.#view.hiddenPaths().join("\0")));
    return `${fingerprintOf(folders)} ${fingerprintOf(this.record.sources)} ${hidden}`;
  }

  async #readHost(git: Git, fingerprint: string): Promise<HostReading> {
    if (this.#host?.fingerprint === fingerprint) return this.#host;
    const { env, record } = this.#context;
    const top = withoutSlash(`${record.place.inside}/${this.folder}`);
    const [actual, settings] = await Promise.all([
      readGitState(git),
      readGitSettings(git, env, top),
    ]);
    const { sources, obeyed, signs } = settings;
    Object.assign(this.record, { sources, obeyed, signs });
    this.#host = {
      fingerprint,
      actual,
      view: await this.#view.of(git, actual, settings, this.record.base),
    };
    return this.#host;
  }

  async #readInside(): Promise<GitState> {
    const fingerprint = this.status?.fingerprint ?? "";
    if (this.#inside?.fingerprint !== fingerprint) {
      this.#inside = {
        fingerprint,
        state: await this.#context
          .inside()
          .ask("readGit", { repo: this.folder, isKnown: this.status?.isKnown === true }),
      };
    }
    return this.#inside.state;
  }
}
