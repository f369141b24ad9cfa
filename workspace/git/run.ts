import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { debugLog } from "../../common/debug.ts";
import { codeOf, SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine } from "../../common/text.ts";
import { decodeName, isWithinAny, native } from "../fs/paths.ts";
import type { Repo } from "./layout.ts";

const debug = debugLog("git");

export interface GitOptions {
  input?: string | Buffer | AsyncIterable<Buffer>;
  /** The exit codes that are answers and not failures. Default: 0. */
  accepted?: readonly number[];
  env?: Env;
}

/** Settings that keep git from running a program that the repository names. */
export const NO_PROGRAMS = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "",
  "core.alternateRefsCommand": "true",
  "submodule.recurse": "false",
  "log.showSignature": "false",
};

/** Git's plumbing for one repository, with hooks, the file monitor and all transports off. */
export class Git {
  readonly repo: Repo;

  constructor(repo: Repo) {
    this.repo = repo;
  }

  async run(args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
    const { output, finished } = this.start(args, options);
    const [chunks] = await Promise.all([output.toArray(), finished]);
    return Buffer.concat(chunks);
  }

  /** The lines of a command's output. */
  async lines(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return splitOutput(await this.run(args, options), "\n");
  }

  /** The fields of a command's output under `-z`. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return splitOutput(await this.run(args, options), "\0");
  }

  /** Starts a command whose output may be too large to hold. */
  start(args: readonly string[], options: GitOptions = {}): GitProcess {
    const { workTree, gitDir } = this.repo;
    const env = {
      ...gitEnv([workTree]),
      ...settingsEnv(NO_PROGRAMS),
      GIT_DIR: gitDir,
      GIT_WORK_TREE: workTree,
      ...options.env,
    };
    return follow(spawn("git", args, { cwd: workTree, env }), args, options);
  }
}

export interface GitProcess {
  output: Readable;
  /** Rejects with git's complaint if it fails. */
  finished: Promise<void>;
}

/** Git outside any repository. */
export async function plainGit(
  args: readonly string[],
  cwd: string,
  options: GitOptions = {},
): Promise<Buffer> {
  const env = { ...gitEnv([]), ...options.env };
  const { output, finished } = follow(spawn("git", args, { cwd, env }), args, options);
  const [chunks] = await Promise.all([output.toArray(), finished]);
  return Buffer.concat(chunks);
}

/**
 * An environment with none of the user's git settings, and no `git` that an agent could have put.
 */
export function gitEnv(untrusted: readonly string[]): Record<string, string> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const isTrusted = (folder: string): boolean =>
    isAbsolute(folder) &&
    !/\/(node_modules|\.?venv)\//.test(folder) &&
    !isWithinAny(untrusted, folder);
  return {
    PATH: [...folders.filter(isTrusted), "/usr/bin"].join(delimiter),
    LC_ALL: "C",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_ALLOW_PROTOCOL: "none",
    GIT_NO_LAZY_FETCH: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_AUTHOR_NAME: "sandbox",
    GIT_AUTHOR_EMAIL: "sandbox@localhost",
    GIT_COMMITTER_NAME: "sandbox",
    GIT_COMMITTER_EMAIL: "sandbox@localhost",
  };
}

/** The variables that give git these settings, above those of any file. */
export function settingsEnv(settings: Record<string, string>): Record<string, string> {
  const entries = Object.entries(settings);
  const variables = entries.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(entries.length) };
}

/** Input for git, with each item ended by `end` and each name in its own bytes. */
export function joinInput(items: readonly string[], end: "\n" | "\0"): Buffer {
  return Buffer.from(native(items.map((item) => item + end).join("")));
}

function splitOutput(output: Buffer, end: string): string[] {
  const whole = output.toString();
  const parts = whole.includes("\ufffd")
    ? output
        .toString("latin1")
        .split(end)
        .map((part) => decodeName(Buffer.from(part, "latin1")))
    : whole.split(end);
  return parts.slice(0, -1);
}

function follow(
  child: ChildProcessWithoutNullStreams,
  args: readonly string[],
  { input = "", accepted = [0] }: GitOptions,
): GitProcess {
  debug(args.slice(0, 6).join(" "));
  const exited = new Promise<number | null>((resolve, reject) => {
    child.on("close", resolve).on("error", (cause) => {
      const isMissing = codeOf(cause) === "ENOENT";
      reject(
        isMissing ? new SandboxError("This needs git.", { fix: "Install git.", cause }) : cause,
      );
    });
  });
  // If the input breaks off or git stops reading it, git's status tells why.
  pipeline(Readable.from(input), child.stdin).catch(debug.dropped(`feed git ${args[0]}`));
  const finished = Promise.all([exited, text(child.stderr)]).then(([status, complaint]) => {
    if (status !== null && accepted.includes(status)) return;
    throw new SandboxError(`git ${args[0]} failed: ${oneLine(complaint, 400)}`);
  });
  return { output: child.stdout, finished };
}
