import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { codeOf, SandboxError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { handOver, inspect, isWithinAny } from "../fs/paths.ts";
import { atPinned } from "../fs/pinned.ts";
import { scan } from "../fs/scan.ts";
import type { Repo } from "./layout.ts";

type Input = string | Buffer | Iterable<string | Buffer> | AsyncIterable<Buffer>;

/** An agent can make git wait for ever, with a pipe in place of a file. */
export const PATIENCE_MS = 20_000;
const WRITES = ["read-tree", "update-index", "update-ref", "symbolic-ref", "index-pack"];

/** Runs one plumbing command, and gives its output. */
export type Git = (args: readonly string[], input?: Input) => Promise<Buffer>;

/**
 * Git for one repository that runs no program named in it. Hooks, the file-system monitor, filters and transports
 * are switched off; callers use only plumbing, which starts no pager, editor, diff driver or merge driver.
 */
export async function openGit(repo: Repo, timeout?: number): Promise<Git> {
  const off: Record<string, string> = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "",
    "core.alternateRefsCommand": "true",
    "submodule.recurse": "false",
  };

  const git: Git = (args, input) => {
    const settings = Object.entries(off).flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]);
    const env = {
      ...gitEnv([repo.workTree]),
      ...Object.fromEntries(settings),
      GIT_CONFIG_COUNT: String(settings.length / 2),
      GIT_DIR: repo.gitDir,
      GIT_WORK_TREE: repo.workTree,
    };
    const done = collect(spawn("git", args, { cwd: repo.workTree, env, timeout }), args, input);
    return WRITES.includes(args[0] ?? "")
      ? done.finally(() => returnToOwner(repo.commonDir))
      : done;
  };
  for (const key of (await git(["config", "--list", "--name-only", "-z"])).toString().split("\0")) {
    if (/^(filter|hook)\./.test(key)) off[key] = /\.(required|enabled)$/.test(key) ? "false" : "";
  }
  return git;
}

/** Git outside any repository. `accepted` are the exit codes that are answers and not failures. */
export function plainGit(
  args: readonly string[],
  cwd: string,
  accepted: readonly number[] = [0],
): Promise<Buffer> {
  return collect(
    spawn("git", args, { cwd, env: { ...gitEnv([]), GIT_DIR: "/dev/null" } }),
    args,
    "",
    accepted,
  );
}

/** An environment with none of the user's git settings, and no `git` that an agent could have installed. */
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
    GIT_AUTHOR_NAME: "sandbox",
    GIT_AUTHOR_EMAIL: "sandbox@localhost",
    GIT_COMMITTER_NAME: "sandbox",
    GIT_COMMITTER_EMAIL: "sandbox@localhost",
  };
}

/** Under root, what git has written must still belong to the repository's owner. */
function returnToOwner(gitDir: string): void {
  const owner = process.getuid?.() === 0 ? inspect(gitDir) : undefined;
  if (!owner || owner.uid === 0) return;
  for (const [folder, { names }] of scan([gitDir], { skip: (_, name) => name === "hooks" }).tree) {
    for (const path of names.map((name) => `${folder}/${name}`)) {
      if (inspect(path)?.uid === 0) atPinned(path, (name) => handOver(name, owner));
    }
  }
}

async function collect(
  child: ChildProcessWithoutNullStreams,
  args: readonly string[],
  input: Input = "",
  accepted: readonly number[] = [0],
): Promise<Buffer> {
  const exited = new Promise<number | null>((resolve, reject) => {
    child.on("close", resolve).on("error", (cause) => {
      reject(
        codeOf(cause) === "ENOENT"
          ? new SandboxError("This needs git.", { fix: "Install git.", cause })
          : cause,
      );
    });
  });
  // Git may exit without reading its input. Its status then tells why.
  const fed = pipeline(Readable.from(input), child.stdin).catch((error) => {
    if (
      !["EPIPE", "ERR_STREAM_PREMATURE_CLOSE", "ERR_STREAM_DESTROYED"].includes(codeOf(error) ?? "")
    )
      throw error;
  });
  const [status, output, complaint] = await Promise.all([
    exited,
    child.stdout.toArray().then(Buffer.concat),
    text(child.stderr),
    fed,
  ]);
  if (status === null || !accepted.includes(status)) {
    throw new SandboxError(`git ${args[0]} failed: ${oneLine(complaint, 400)}`);
  }
  return output;
}
