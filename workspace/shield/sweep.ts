import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { handOver, inspect, isWithin, isWithinAny, realPath } from "../fs/paths.ts";
import { scan, type Tree } from "../fs/scan.ts";
import {
  disarm,
  disarmHooks,
  disarmSteps,
  disarmSymlinks,
  replace,
  restoreCommonDir,
} from "../git/disarm.ts";
import { hookSettings } from "../git/hook-managers.ts";
import { findRepos, type Repo, repoAt } from "../git/layout.ts";
import { configuredPaths } from "../git/protect.ts";
import { NO_SEAL, type Seal, stampOf, stateOf } from "../git/seal.ts";
import { gitlinks } from "../git/tracked.ts";
import type { Lease } from "../state/lease.ts";

const debug = debugLog("workspace");

/** Disarms the repositories that git on the host could reach in one run's folders. It can be run again and again. */
export class Sweeper {
  readonly notices = new Set<string>();
  readonly #lease: Lease;
  readonly #gitlinks = new Map<string, { stamp: string; folders: string[] }>();
  readonly #swept = new Map<string, string>();

  constructor(lease: Lease) {
    this.#lease = lease;
  }

  /**
   * Covers the user's own repositories, one at the top of a mount, and all that an index lists. Once the agent has
   * ended, the `tree` of a walk adds all others.
   */
  async sweep(tree?: Tree): Promise<void> {
    const found = tree && findRepos(tree);
    const { links, seals, repos, writable } = this.#lease;
    for (const [path, target] of Object.entries(links))
      this.attempt(path, () => restoreLink(path, target));
    for (const [gitDir, seal] of Object.entries(seals))
      this.attempt(gitDir, () => restoreCommonDir(gitDir, seal));
    for (const gitDir of new Set([...Object.keys(seals), ...(found?.gitDirs ?? [])])) {
      this.#disarm(gitDir, found !== undefined);
      this.#attemptIn(gitDir, (seal) =>
        disarmSymlinks(gitDir, tree ?? scan([gitDir], { skip: () => true }).tree, seal),
      );
      if (found) this.#attemptIn(gitDir, (seal) => disarmSteps(gitDir, seal));
    }
    for (const repo of found ? repos : []) this.#disarmHookSettings(repo);
    const queue = new Set([
      ...writable,
      ...[...repos, ...(found?.repos ?? [])].map(({ workTree }) => workTree),
    ]);
    for (const folder of queue) {
      const repo = realPath(folder) === folder ? repoAt(folder) : undefined;
      if (!repo) continue;
      const hasChanged = [repo.gitDir, repo.commonDir]
        .map((one) => this.#disarm(one, false))
        .includes(true);
      const isNew = !repos.some(
        ({ workTree, gitDir }) => workTree === folder && gitDir === repo.gitDir,
      );
      if (isNew && (hasChanged || found)) this.#disarmCheckout(repo);
      for (const nested of await this.#gitlinksOf(repo, found !== undefined)) queue.add(nested);
    }
  }

  /** One failure must not keep the rest armed. Nothing outside the run's own folders is ever touched. */
  attempt(path: string, repair: () => string[]): void {
    if (!isWithinAny(this.#lease.writable, path) || realPath(dirname(path)) !== dirname(path))
      return;
    try {
      for (const notice of repair()) this.notices.add(notice);
    } catch (error) {
      this.notices.add(
        `Could not check ${path} (${messageOf(error)}). Look at it before you run git there.`,
      );
    }
  }

  #attemptIn(gitDir: string, repair: (seal: Seal) => string[]): void {
    if (isWithinAny(this.#lease.readOnly, gitDir)) return;
    this.attempt(gitDir, () => repair(this.#lease.seals[gitDir] ?? NO_SEAL));
  }

  #disarm(gitDir: string, force: boolean): boolean {
    const stamp = (): string =>
      ["config", "config.worktree", "hooks"].map((name) => stampOf(join(gitDir, name))).join();
    if (!inspect(gitDir)?.isDirectory() || (!force && this.#swept.get(gitDir) === stamp()))
      return false;
    this.#swept.set(gitDir, stamp());
    this.#attemptIn(gitDir, (seal) => disarm(gitDir, seal));
    return true;
  }

  /** A manager also obeys a new file beside its protected ones, such as `lefthook-local.yml`, which git ignores. */
  #disarmHookSettings(repo: Repo): void {
    const { readOnly, links } = this.#lease;
    const all = hookSettings(repo);
    const added = all.filter((path) => !isWithinAny(readOnly, path) && !(path in links));
    // With none protected, the user installed the hooks during the run.
    for (const path of added.length < all.length ? added : []) {
      this.attempt(path, () => [
        `Your git hooks would obey ${path}, which is from the run. ${replace(path)}`,
      ]);
    }
  }

  /** A relative `core.hooksPath` in the user's own config means the agent's files in a checkout that it made. */
  #disarmCheckout(repo: Repo): void {
    const trusted = new Set(
      configuredPaths(this.#lease.repos, this.#lease.env).map(({ path }) => path),
    );
    for (const { path, filler } of configuredPaths([repo], this.#lease.env)) {
      if (trusted.has(path) || !isWithin(repo.workTree, path) || !inspect(path)) continue;
      if (filler && "folder" in filler) this.attempt(path, () => disarmHooks(path, NO_SEAL));
      else
        this.attempt(path, () => [
          `Git would run ${path}, which is from the run. ${replace(path)}`,
        ]);
    }
  }

  async #gitlinksOf(repo: Repo, wasWalked: boolean): Promise<string[]> {
    const stamp = stampOf(join(repo.gitDir, "index"));
    const known = this.#gitlinks.get(repo.workTree);
    if (known?.stamp === stamp) return known.folders;
    // Until the index changes, it lists only the user's submodules, and a walk has seen those.
    const isUsers = stamp === this.#lease.seals[repo.gitDir]?.index;
    if (isUsers && (wasWalked || !inspect(join(repo.workTree, ".gitmodules")))) return [];
    // An index that git cannot read for us cannot be read for the user either.
    const folders =
      (await gitlinks(repo).catch(debug.dropped("Git did not list the submodules"))) ?? [];
    this.#gitlinks.set(repo.workTree, { stamp, folders });
    return folders;
  }
}

function restoreLink(path: string, target: string): string[] {
  if (stateOf(path) === `-> ${target}`) return [];
  const aside = inspect(path) ? ` ${replace(path)}` : "";
  symlinkSync(target, path);
  handOver(path);
  return [`Put back the symlink ${path}, which the run had replaced.${aside}`];
}
