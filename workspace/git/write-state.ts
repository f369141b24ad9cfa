import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { handOver, inspect, peek } from "../fs/paths.ts";
import { namesIn } from "../state/folders.ts";
import { parseSetting } from "./config.ts";
import { emptyTree, OPERATION_PATHS, rawDiff, readOperation } from "./read-state.ts";
import { type Git, joinInput, NO_PROGRAMS, settingsEnv } from "./run.ts";
import {
  type GitChange,
  type GitState,
  headCommit,
  isRefKey,
  subjectOf,
  symbolicTarget,
  withChanges,
} from "./state.ts";

const debug = debugLog("git");

/** Past this many entries, it is left to the next `git status` to compare them with the files. */
const MOST_REFRESHED = 5000;

/**
 * Makes `changes` to a repository that is in the state `current`. A ref that has moved since is not
 * overwritten. The index goes first: if the rest fails, a commit's changes merely show as staged.
 */
export async function writeGitState(
  git: Git,
  current: GitState,
  changes: readonly GitChange[],
  reason: string,
): Promise<void> {
  if (readOperation(git.repo) !== current.operation)
    throw new Error("a merge or rebase is going on");
  const started = Date.now();
  try {
    await writeIndex(git, current, changes);
    await writeRefs(git, changes, reason);
    await writeStash(git, changes);
    await writeConfig(git, changes);
    const operation = changes.find(({ key }) => key === "operation");
    if (operation) writeOperation(git.repo.gitDir, operation.to);
  } finally {
    returnToOwner(git.repo.commonDir, started);
  }
}

/** Under root, gives what git has written since a time to the owner of the repository. */
export function returnToOwner(folder: string, since: number, owner = inspect(folder)): void {
  if (process.getuid?.() !== 0 || !owner || owner.uid === 0) return;
  for (const name of namesIn(folder)) {
    const path = `${folder}/${name}`;
    const stats = inspect(path);
    if (stats?.uid === 0 && stats.ctimeMs >= since - 2000) handOver(path, owner);
    const isIdle = /^[0-9a-f]{2}$/.test(name) && (stats?.mtimeMs ?? 0) < since - 2000;
    if (stats?.isDirectory() && !isIdle) returnToOwner(path, since, owner);
  }
}

async function writeIndex(
  git: Git,
  current: GitState,
  changes: readonly GitChange[],
): Promise<void> {
  const next = withChanges(current, changes);
  const [oldHead, newHead] = [headCommit(current), headCommit(next)];
  const staged = changes.flatMap(({ key }) => subjectOf("index", key) ?? []);
  if (staged.length === 0 && oldHead === newHead) return;
  const hasIndex = inspect(`${git.repo.gitDir}/index`) !== undefined;
  if (!hasIndex && /^\s*bare\s*=\s*"?true/m.test(peek(`${git.repo.gitDir}/config`) ?? "")) return;

  const tree = newHead ?? (await emptyTree(git));
  if (!hasIndex) await git.run(["read-tree", tree]);
  const touched = new Set(staged);
  if (hasIndex && oldHead !== newHead) {
    const moved = await rawDiff(git, "diff-tree", "-r", oldHead ?? (await emptyTree(git)), tree);
    for (const { path } of moved) touched.add(path);
  }
  const removal = `0 ${"0".repeat(tree.length)}`;
  const lines: string[] = [];
  for (const { path, from } of hasIndex ? await rawDiff(git, "diff-index", "--cached", tree) : []) {
    if (touched.has(path) && next[`index:${path}`] === undefined) lines.push(`${from}\t${path}`);
  }
  for (const path of staged) {
    const entries = next[`index:${path}`]?.split(",").filter(Boolean);
    if (entries) lines.push(...[removal, ...entries].map((entry) => `${entry}\t${path}`));
  }
  if (lines.length > 0) {
    const protection = { "core.protectHFS": "true", "core.protectNTFS": "true" };
    await git.run(["update-index", "-z", "--index-info"], {
      input: joinInput(lines, "\0"),
      env: settingsEnv({ ...NO_PROGRAMS, ...protection }),
    });
  }
  const isSmall = (inspect(`${git.repo.gitDir}/index`)?.size ?? 0) < MOST_REFRESHED * 100;
  await refreshIndex(git, isSmall);
}

/** Lets git see which files match their new entries, and which a sparse checkout leaves out. */
async function refreshIndex(git: Git, comparesFiles: boolean): Promise<void> {
  const isSparse = inspect(`${git.repo.gitDir}/info/sparse-checkout`) !== undefined;
  if (!isSparse && !comparesFiles) return;
  // Both commands read files, which would run the repository's filters.
  const keys = (await git.fields(["config", "-z", "--list"])).map(
    (field) => parseSetting(field)[0],
  );
  const filtersOff = keys
    .filter((key) => key.startsWith("filter."))
    .map((key) => [key, key.endsWith(".required") ? "false" : ""]);
  const env = settingsEnv({ ...NO_PROGRAMS, ...Object.fromEntries(filtersOff) });
  const commands = [
    ...(isSparse ? [["sparse-checkout", "reapply"]] : []),
    ...(comparesFiles
      ? [["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]]
      : []),
  ];
  for (const args of commands)
    await git.run(args, { env }).catch(debug.dropped("refresh the index"));
}

async function writeRefs(git: Git, changes: readonly GitChange[], reason: string): Promise<void> {
  const refs = changes.filter(({ key }) => isRefKey(key));
  const removals: string[] = [];
  const updates: string[] = [];
  for (const { key, from, to } of refs) {
    if (symbolicTarget(to)) continue;
    const old = symbolicTarget(from) ? "" : ` ${from ?? "0".repeat(to?.length ?? 0)}`;
    if (to === undefined) removals.push(`delete ${key}${old}`);
    else if (key !== "HEAD") updates.push(`update ${key} ${to}${old}`);
  }
  const update = async (lines: string[]): Promise<void> => {
    if (lines.length === 0) return;
    const input = joinInput(lines, "\n");
    await git.run(["update-ref", "-m", reason, "--no-deref", "--stdin"], { input });
  };
  // Apart, since one transaction cannot replace the branch `a` by `a/b`.
  await update(removals);
  await update(updates);
  for (const { key, to } of refs) {
    const target = symbolicTarget(to);
    if (target) await git.run(["symbolic-ref", "-m", reason, key, target]);
    else if (key === "HEAD" && to) await update([`update HEAD ${to}`]);
  }
}

async function writeStash(git: Git, changes: readonly GitChange[]): Promise<void> {
  for (const { key, from, to } of changes) {
    const id = subjectOf("stash", key);
    if (!id) continue;
    if (to === undefined) await dropStash(git, id);
    else if (from === undefined) {
      await git.run(["update-ref", "--create-reflog", "-m", to || "stash", "refs/stash", id]);
    }
  }
}

async function dropStash(git: Git, id: string): Promise<void> {
  const ids = await git.lines(["rev-list", "--walk-reflogs", "refs/stash", "--"]);
  const at = ids.indexOf(id);
  if (at < 0) return;
  if (ids.length === 1) await git.run(["update-ref", "-d", "refs/stash", id]);
  else await git.run(["reflog", "delete", "--updateref", "--rewrite", `refs/stash@{${at}}`]);
}

async function writeConfig(git: Git, changes: readonly GitChange[]): Promise<void> {
  for (const { key, to } of changes) {
    const name = subjectOf("config", key);
    if (!name) continue;
    // Git exits with 5 if the key was not set.
    await git.run(["config", "--local", "--unset-all", name], { accepted: [0, 5] });
    for (const value of to?.split("\0") ?? []) {
      await git.run(["config", "--local", "--add", name, value]);
    }
  }
}

function writeOperation(gitDir: string, files = "{}"): void {
  for (const name of OPERATION_PATHS) rmSync(`${gitDir}/${name}`, { recursive: true, force: true });
  for (const [path, text] of Object.entries<string>(JSON.parse(files))) {
    mkdirSync(dirname(`${gitDir}/${path}`), { recursive: true });
    writeFileSync(`${gitDir}/${path}`, text, "latin1");
  }
}
