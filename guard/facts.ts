/** The folders that the paths in a call are judged against. */
export interface ProjectPaths {
  project: string;
  /** What `~` stands for. */
  home: string;
  /** More folders that count as a home. */
  otherHomes?: readonly string[];
}

/**
 * What can happen to a file. `wipe` takes all that is below a folder too; `write` covers
 * `overwrite`.
 */
export const OPERATIONS = [
  "read",
  "send",
  "write",
  "overwrite",
  "delete",
  "wipe",
  "move",
  "chmod",
  "chmod-tree",
  "revert",
  "revert-tree",
] as const;
export type FileOperation = (typeof OPERATIONS)[number];

/** The kinds of place that a path can be in. `zoneOf` defines them. */
export const ZONES = [
  "root",
  "system-tree",
  "system",
  "data",
  "device",
  "home",
  "home-folder",
  "in-home",
  "project",
  "git",
  "in-git",
  "in-project",
  "in-workspace",
  "temp",
  "elsewhere",
  "unknown",
] as const;
export type Zone = (typeof ZONES)[number];

/**
 * The values of a rule's `trait` key: behaviour that no single command shows, such as running a
 * download.
 */
export const TRAITS = [
  "unparsable",
  "fork-bomb",
  "runs-download",
  "runs-decoded",
  "runs-unknown",
  "remote-shell",
  "sends-secrets",
  "kills-broadly",
  "fills-disk",
  "empty-variable",
  "discards-file",
  "hijacks-command",
  "world-writable",
  "told-to-destroy",
] as const;
export type Trait = (typeof TRAITS)[number];

/** Stands in a word for a part whose value is not known before the command runs. */
export const UNKNOWN = "\uE000";

/** One program that would run, with quoting, variables and wrappers resolved. */
export interface ProgramRun {
  /** Without its folder, in lower case. */
  name: string;
  args: string[];
}

export interface FileAccess {
  operation: FileOperation;
  /** Absolute, with `~` for a home. It may hold glob characters, and `…` for an unknown part. */
  path: string;
  zone: Zone;
  /** The part below the project's root, for a path in the project. */
  relative?: string;
}

/** All that a call would do. Rules match against this, never against the text of a command. */
export interface Facts {
  runs: ProgramRun[];
  touches: FileAccess[];
  traits: Set<Trait>;
  /** Statements given to a database client, in lower case and without their string literals. */
  queries: string[];
  /** Each as `METHOD url`. */
  requests: string[];
  /** Each as `NAME=value`. */
  assignments: string[];
  /** Each as `server/tool`. */
  mcp: string[];
}

export function noFacts(): Facts {
  return {
    runs: [],
    touches: [],
    traits: new Set(),
    queries: [],
    requests: [],
    assignments: [],
    mcp: [],
  };
}

/** Input past a stated limit. It is denied whatever the fail mode. */
export class LimitError extends Error {}
