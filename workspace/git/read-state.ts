import { randomUUID } from "node:crypto";
import { inspect, peekBytes } from "../fs/paths.ts";
import { blobId, NO_BYTES } from "../fs/version.ts";
import { namesIn } from "../state/folders.ts";
import { parseSetting, UPSTREAM_KEY } from "./config.ts";
import type { Repo } from "./layout.ts";
import type { Git } from "./run.ts";
import { type GitState, headCommit, setKey } from "./state.ts";

export type ObjectFormat = "sha1" | "sha256";

/** One path in the output of `git diff-… --raw`. */
export interface RawChange {
  path: string;
  status: string;
  /** Each is `MODE ID`. */
  from: string;
  to: string;
}

/** Any of these shows that a merge, rebase, cherry-pick or revert is unfinished. */
const OPERATION_SIGNS = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const OPERATION_FOLDERS = ["rebase-merge", "rebase-apply", "sequencer"];
export const OPERATION_PATHS = [
  ...OPERATION_SIGNS,
  ...OPERATION_FOLDERS,
  ...["MERGE_MSG", "MERGE_MODE", "REBASE_HEAD"],
];
const CROSSING_REFS = ["refs/heads", "refs/tags", "refs/notes", "refs/remotes", "refs/stash"];
/** A write this recent could be followed by another that leaves the same times. */
const SETTLE_MS = 15;
const MOST_READS = 4;

/** A repository's refs, index, stash, upstreams and unfinished operation. It writes nothing. */
export async function readGitState(git: Git): Promise<GitState> {
  // It takes several commands, and their answers must be of one moment.
  const stamps = (): string =>
    stateFolders(git.repo)
      .map((path) => inspect(path)?.ctimeMs)
      .join();
  for (let attempt = 0; attempt < MOST_READS; attempt++) {
    const before = stamps();
    const state = await readOnce(git);
    if (stamps() === before) return state;
  }
  throw new Error("git is still at work there");
}

async function readOnce(git: Git): Promise<GitState> {
  const [refs, upstreams] = await Promise.all([readRefs(git), readUpstreams(git)]);
  const { "refs/stash": stashTip, ...state } = refs;
  const [staged, stash] = await Promise.all([
    readStaged(git, headCommit(state)),
    stashTip ? readStash(git) : {},
  ]);
  setKey(state, "operation", readOperation(git.repo));
  return { ...state, ...staged, ...stash, ...upstreams };
}

/** The files of an unfinished operation as JSON, or `undefined` if there is none. */
export function readOperation({ gitDir }: Repo): string | undefined {
  const isUnfinished = [...OPERATION_SIGNS, ...OPERATION_FOLDERS].some((name) =>
    inspect(`${gitDir}/${name}`),
  );
  if (!isUnfinished) return undefined;
  const paths = OPERATION_PATHS.flatMap((name) => {
    if (!OPERATION_FOLDERS.includes(name)) return [name];
    return namesIn(`${gitDir}/${name}`).map((file) => `${name}/${file}`);
  });
  const files = paths.map((path) => [
    path,
    peekBytes(`${gitDir}/${path}`, 4 << 20)?.toString("latin1"),
  ]);
  return JSON.stringify(Object.fromEntries(files));
}

/** The folders in which git writes when any of the state changes. */
export function stateFolders({ gitDir, commonDir }: Repo): string[] {
  const folders = [`${commonDir}/refs`];
  for (const folder of folders) {
    const below = namesIn(folder).map((name) => `${folder}/${name}`);
    folders.push(...below.filter((path) => inspect(path)?.isDirectory()));
  }
  const others = ["logs/refs", "reftable", "info", "hooks"].map((name) => `${commonDir}/${name}`);
  return [...new Set([gitDir, commonDir, ...folders, ...others])];
}

/** Changes whenever any of `paths` does. Git replaces its files, which changes their folder. */
export function fingerprintOf(paths: readonly string[]): string {
  const now = Date.now();
  const stamps = paths.map((path) => {
    const stats = inspect(path);
    if (!stats) return "";
    const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : SETTLE_MS;
    return now - stats.ctimeMs < tickMs ? randomUUID() : `${stats.ino}:${stats.ctimeMs}`;
  });
  return blobId(Buffer.from(stamps.join()));
}

export function objectFormatOf({ commonDir }: Repo): ObjectFormat {
  const config = peekBytes(`${commonDir}/config`, 4 << 20)?.toString() ?? "";
  return /^\s*objectformat\s*=\s*"?sha256/im.test(config) ? "sha256" : "sha1";
}

/** The id of the tree that holds nothing, which every repository knows. */
export async function emptyTree(git: Git): Promise<string> {
  const [id = ""] = await git.lines(["hash-object", "-t", "tree", "--stdin"], { input: NO_BYTES });
  return id;
}

export async function rawDiff(git: Git, command: string, ...args: string[]): Promise<RawChange[]> {
  const options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const fields = await git.fields([command, ...options, ...args]);
  const changes: RawChange[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode, newMode, oldId, newId, status = ""] = (fields[at] ?? "").slice(1).split(" ");
    const path = fields[at + 1] ?? "";
    changes.push({ path, status, from: `${oldMode} ${oldId}`, to: `${newMode} ${newId}` });
  }
  return changes;
}

async function readRefs(git: Git): Promise<GitState> {
  const format = "--format=%(HEAD)%(refname) %(objectname) %(symref)";
  const refs: GitState = {};
  for (const line of await git.lines(["for-each-ref", format, ...CROSSING_REFS])) {
    const [name = "", id = "", target] = line.slice(1).split(" ");
    refs[name] = target ? `ref: ${target}` : id;
    if (line.startsWith("*")) refs.HEAD = `ref: ${name}`;
  }
  if (refs.HEAD) return refs;
  const [unborn] = await git.lines(["symbolic-ref", "-q", "HEAD"], { accepted: [0, 1] });
  if (unborn) return { ...refs, HEAD: `ref: ${unborn}` };
  const [detached = ""] = await git.lines(["rev-parse", "--verify", "HEAD"]);
  return { ...refs, HEAD: detached };
}

async function readStaged(git: Git, head: string | undefined): Promise<GitState> {
  if (!inspect(`${git.repo.gitDir}/index`)) return {};
  const tree = head ?? (await emptyTree(git));
  const changes = await rawDiff(git, "diff-index", "--cached", "--ita-invisible-in-index", tree);
  const staged: GitState = {};
  for (const { path, status, to } of changes) {
    if (status !== "U") staged[`index:${path}`] = status === "D" ? "" : `${to} 0`;
  }
  if (!changes.some(({ status }) => status === "U")) return staged;
  for (const field of await git.fields(["ls-files", "--unmerged", "-z"])) {
    const tab = field.indexOf("\t");
    const key = `index:${field.slice(tab + 1)}`;
    staged[key] = [staged[key], field.slice(0, tab)].filter(Boolean).join(",");
  }
  return staged;
}

async function readStash(git: Git): Promise<GitState> {
  const lines = await git.lines(["log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--"]);
  const entries = lines.reverse().map((line) => {
    const space = line.indexOf(" ");
    return [`stash:${line.slice(0, space)}`, line.slice(space + 1)];
  });
  return Object.fromEntries(entries);
}

async function readUpstreams(git: Git): Promise<GitState> {
  const fields = await git.fields(["config", "--local", "-z", "--list"]);
  const settings = fields.map(parseSetting).filter(([key]) => UPSTREAM_KEY.test(key));
  return Object.fromEntries(settings.map(([key, value]) => [`config:${key}`, value]));
}
