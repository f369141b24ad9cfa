import { dirname, relative, resolve } from "node:path";
import { foldPath, isFolderPath } from "../fs/names.ts";
import { decodeName, isWithin, realPath } from "../fs/paths.ts";
import type { Item } from "../fs/version.ts";
import type { HeldFile } from "../history/journal.ts";
import { whyBadLink, whyReachesGit, whyRunsUnasked } from "../rules/paths.ts";
import type { Round, SyncContext } from "./context.ts";
import type { Repositories } from "./repositories.ts";
import type { WayIn } from "./way-in.ts";

/** Why one of the agent's changes does not come out. */
export type Hold = Pick<HeldFile, "kind" | "reason">;

/** Judges each of the agent's changes before it reaches the user's files. */
export class WayOut {
  readonly #context: SyncContext;
  readonly #wayIn: WayIn;
  readonly #repos: Repositories;

  constructor(context: SyncContext, wayIn: WayIn, repos: Repositories) {
    this.#context = context;
    this.#wayIn = wayIn;
    this.#repos = repos;
  }

  /** `undefined`: it comes out. `current` is the user's version, and no `next` is a removal. */
  async judge(round: Round, path: string, current?: Item, next?: Item): Promise<Hold | undefined> {
    const { tree, record } = this.#context;
    const refusal = this.#whyRefused(path, next);
    if (refusal) return { kind: "refused", reason: refusal };
    const badLink = next && whyBadLink(tree, path, next);
    if (badLink && !(await this.#isUsersOwn(path, current, next))) {
      return { kind: "refused", reason: badLink };
    }
    const closed = round.whyWayOutClosed(path);
    if (closed) return { kind: "waiting", reason: closed };

    const lacksSecrets = next !== undefined && this.#wayIn.lacksSecrets(path, next);
    if (lacksSecrets || this.#wayIn.noteOn(path) === "redacted") {
      return { kind: "review", reason: "it holds secrets, which the change could send elsewhere" };
    }
    if (isFolderPath(path)) return undefined;
    if (reachesAny(record.use.trusted, tree.locate(path))) {
      return { kind: "review", reason: "the next run would obey it" };
    }
    const reason = this.#whyReviewed(path);
    if (!reason || (await this.#isUsersOwn(path, current, next))) return undefined;
    return { kind: "review", reason };
  }

  #whyRefused(path: string, next?: Item): string | undefined {
    const { tree, record } = this.#context;
    if (record.use.mode === "read-only") return "the mount is read-only";
    if (this.#wayIn.noteOn(path) === "hidden") return "a hidden file has that name";
    const place = tree.locate(path);
    if (record.use.excluded.some((other) => isWithin(foldPath(other), foldPath(place)))) {
      return "that path is not shared";
    }
    if (next?.version.kind === "link" && Buffer.isBuffer(next.content)) {
      const written = resolve(dirname(place), decodeName(next.content));
      const targets = [written, realPath(written)].map((target) => relative(tree.root, target));
      if (targets.some((target) => this.#wayIn.noteOn(target))) {
        return "it is a symlink to a hidden file";
      }
    }
    return whyReachesGit(tree, path, next);
  }

  #whyReviewed(path: string): string | undefined {
    const { tree, record } = this.#context;
    if (!path.startsWith(record.place.scope)) return "it is outside the project's folder";
    const reason = whyRunsUnasked(path);
    if (reason) return reason;
    const obeyed = [...this.#repos.obeyedPaths(), ...this.#wayIn.obeyedTargets()];
    return reachesAny(obeyed, tree.locate(path)) ? "git or a tool on the host runs it" : undefined;
  }

  /** Whether the change is what checking out one of the user's own commits would do. */
  async #isUsersOwn(path: string, current?: Item, next?: Item): Promise<boolean> {
    if (next) return this.#repos.hasUserCommitted(path, next);
    if (!current || !(await this.#repos.hasUserCommitted(path, current))) return false;
    return !(await this.#repos.isInAgentsHead(path));
  }
}

/** Whether `place` is in one of `paths`, or is a file or symlink on the way to one. */
function reachesAny(paths: readonly string[], place: string): boolean {
  const own = foldPath(place);
  return paths.map(foldPath).some((path) => isWithin(path, own) || isWithin(own, path));
}
