import { inspect } from "../fs/paths.ts";
import type { Round, SyncContext } from "./context.ts";
import type { Repositories } from "./repositories.ts";

export type RoundKind = Pick<Round, "isFilling" | "isFlush" | "retriesHeld">;

/** Works out, for each round, which ways are open for which paths. */
export class Gates {
  readonly #context: SyncContext;
  readonly #repos: Repositories;
  readonly #rootInode: number | undefined;
  /** What was closed in the last round, to tell when a way opens. */
  #closedBefore?: string;

  constructor(context: SyncContext, repos: Repositories) {
    this.#context = context;
    this.#repos = repos;
    this.#rootInode = inspect(context.tree.root)?.ino;
  }

  /** Has the next round judge again all that was held or put off. */
  reconsider(): void {
    this.#closedBefore = undefined;
  }

  plan(kind: RoundKind): Round {
    const { tree, record, notify } = this.#context;
    const isLive = record.use.mode === "live";
    const isGone = this.#rootInode === undefined || inspect(tree.root)?.ino !== this.#rootInode;
    if (isGone) {
      notify(
        `${tree.root} was moved or deleted. The agent's changes are kept until it is back.`,
        "both",
      );
    }
    const merging = this.#repos.all().flatMap((repo) => {
      const who = repo.whoIsMerging(kind.isFilling);
      return who ? [{ folder: repo.folder, who }] : [];
    });
    const diverged = this.#repos.all().filter((repo) => repo.hasDiverged);
    const closed = JSON.stringify([isGone, merging]);
    const retriesHeld = kind.retriesHeld || (isLive && closed !== this.#closedBefore);
    this.#closedBefore = closed;

    function whyPaused(path: string): string | undefined {
      if (isGone) return "the project's folder is gone";
      const pause = merging.find(({ folder }) => path.startsWith(folder));
      return pause && `the ${pause.who} is in a merge or rebase`;
    }
    return {
      ...kind,
      retriesHeld,
      isWayInOpen: (path) =>
        !whyPaused(path) && !diverged.some(({ folder }) => path.startsWith(folder)),
      whyWayOutClosed: (path) => (isLive ? whyPaused(path) : "the run is on a copy"),
    };
  }
}
