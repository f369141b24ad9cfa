import type { Provider } from "../types.ts";

/**
 * Where an agent keeps what belongs to its user. Paths are relative to the home folder, on the host
 * and inside.
 */
export interface Personal {
  /**
   * The file of standing instructions that it reads in every project. Inside, a note on the sandbox
   * comes first.
   */
  instructions?: string;
  /**
   * Folders of skills, commands and the like, which are shared read-only. Never one with settings
   * or a login in it.
   */
  shared?: string[];
  login?: Login;
}

/**
 * The agent's own sign-in, made inside. It is kept once for all projects, since a refresh token
 * works only once.
 */
export interface Login {
  /**
   * Where it keeps its tokens. That path becomes a link to the file of the same name in the login's
   * folder.
   */
  file: string;
  /**
   * The variable that moves the file to another folder, for an agent that would replace the link.
   */
  folderVariable?: string;
  /** The service that takes those tokens. It has no `credentials`, and `launch` is given it. */
  provider: Provider;
  /** What it must reach by itself, to sign in and to refresh its tokens. */
  hosts: string[];
  /** Completes "To sign in, ...". */
  how: string;
}
