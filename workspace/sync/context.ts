import type { Env } from "../../common/paths.ts";
import type { Tree } from "../fs/tree.ts";
import type { Watcher } from "../fs/watcher.ts";
import type { Journal, JournalLine } from "../history/journal.ts";
import type { VersionStore } from "../history/versions.ts";
import type { CheckoutRecord } from "../state/checkouts.ts";
import type { Connection } from "./connection.ts";
import type { Table } from "./table.ts";

/** How a synchroniser reaches the run that it is part of. */
export interface SyncHost {
  stateDir: string;
  env: Env;
  journal: Journal;
  /** The id of the tool call that is running, if one is. */
  currentCall(): string | undefined;
  /** Says something once. Default: to the user. */
  notify(text: string, to?: "user" | "agent" | "both"): void;
  /** Sees each change that has come out or was held. */
  onLine(line: JournalLine): void;
}

/** What the parts of one synchroniser share. */
export interface SyncContext extends SyncHost {
  record: CheckoutRecord;
  tree: Tree;
  watcher: Watcher;
  table: Table;
  /** The text that both sides had last, where git does not have it, as the base of a merge. */
  bases: VersionStore;
  /** Throws `Disconnected` while the program inside is not running. */
  inside(): Connection;
  /** Folders to compare again at once, and those to compare again when git's state changes. */
  again: Set<string>;
  deferred: Set<string>;
}

/** What holds for one round of comparing and carrying. */
export interface Round {
  /** The agent has not started yet. */
  isFilling: boolean;
  /** A call, a command or the run has ended, so no command of the agent's is half done. */
  isFlush: boolean;
  /** Judge again what was held, even if it has not changed. */
  retriesHeld: boolean;
  /** Whether the user's changes to a path go in now. */
  isWayInOpen(path: string): boolean;
  /** Why the agent's changes to a path do not come out now. */
  whyWayOutClosed(path: string): string | undefined;
}
