import type { Duplex, Readable, Writable } from "node:stream";

export const RUNTIME_NAMES = ["docker", "openshell"] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

export interface BoxSpec {
  /** The id of the run. */
  id: string;
  /** At most 19 characters: lower-case letters, digits and inner hyphens. */
  name: string;
  /** On OpenShell it may also be `REPOSITORY@sha256:DIGEST`. */
  imageId: string;
  /** Whom the agent's processes run as. */
  user: { uid: number; gid: number };
  /** Parents before children. */
  mounts: Mount[];
  limits: Limits;
}

export type Mount =
  | { type: "bind"; source: string; target: string; readOnly: boolean }
  /** An empty, read-only folder that hides what is at `target`. */
  | { type: "empty"; target: string };

export interface Limits {
  /** Unset: no limit. */
  cpus?: number;
  memoryBytes: number;
  /** The user chose none, so it is a share of this machine's, which says nothing about another. */
  memoryIsDefault?: boolean;
  pids: number;
}

/** One running sandbox. */
export interface Box {
  /** Bytes to and from the relay. */
  channel: Duplex;
  /** Starts a process as the agent's user. */
  exec(spec: ExecSpec): Promise<BoxProcess>;
  /** To tell the user, such as a limit that the engine cannot enforce. */
  notices?: string[];
  /** Sends SIGTERM to the agent's processes, where one of those could not do so itself. */
  interrupt?(): Promise<void>;
  /** Ends every process, and resolves once the sandbox is gone. Safe to call twice. */
  remove(): Promise<void>;
}

export interface ExecSpec {
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  /** Run on a terminal of this size. All output then comes on `stdout`. */
  terminal?: TerminalSize;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface BoxProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  resize(size: TerminalSize): Promise<void>;
  /** Sends SIGHUP to it and all that it started, where another process inside could not. */
  hangUp?(): void;
  /** Its exit status, once all its output has been read. */
  exited: Promise<number>;
}
