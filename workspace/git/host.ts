// What the live crossing, `apply` and `undo` all do to a repository of the user's.
import { writeFileSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import { handOver, inspect } from "../fs/paths.ts";
import type { Journal } from "../history/journal.ts";
import type { Authorship } from "./authorship.ts";
import type { GitFacts } from "./decide.ts";
import { branchesInUse, repoAt } from "./layout.ts";
import { isAncestor, presentObjects } from "./objects.ts";
import type { ObjectFormat } from "./read-state.ts";
import { Git, plainGit } from "./run.ts";
import { type GitChange, type GitState, headCommit, OBJECT_ID, objectsInChanges } from "./state.ts";
import { returnToOwner, writeGitState } from "./write-state.ts";

const debug = debugLog("git");

/** Makes on the host the repository that the agent has made, with none of its config or hooks. */
export async function createOnHost(
  journal: Journal,
  folder: string,
  agents: { format: ObjectFormat; state: GitState; call?: string },
): Promise<Git> {
  const started = Date.now();
  const line = { type: "repo", repo: folder, exists: true, call: agents.call } as const;
  await journal.record(line, () =>
    plainGit(["init", "-q", `--object-format=${agents.format}`], folder),
  );
  const repo = repoAt(folder);
  if (!repo) throw new Error(`git made no repository in ${folder}`);
  const shallow = (agents.state["file:shallow"] ?? "")
    .split("\n")
    .filter((id) => OBJECT_ID.test(id));
  if (shallow.length > 0) writeFileSync(`${repo.gitDir}/shallow`, `${shallow.join("\n")}\n`);
  handOver(repo.gitDir, inspect(folder));
  returnToOwner(repo.gitDir, started);
  return new Git(repo);
}

/** Changes a repository of the user's, once that is on record. */
export async function writeGitOnHost(
  journal: Journal,
  git: Git,
  change: { current: GitState; changes: GitChange[]; reason: string; call?: string },
): Promise<void> {
  const { current, changes, reason, call } = change;
  if (changes.length === 0) return;
  const needed = objectsInChanges(changes);
  if ((await presentObjects(git, needed)).length < needed.length) {
    throw new Error("an object that it needs is missing");
  }
  await journal.record({ type: "git", repo: git.repo.workTree, changes, call }, () =>
    writeGitState(git, current, changes, reason),
  );
}

/** What `decideGit` needs to know. `isHidden` takes a path in the repository. */
export function factsOf(
  git: Git,
  authorship: Authorship,
  run: { name: string; host: GitState; hasHidden: boolean; isHidden(path: string): boolean },
): GitFacts {
  async function overwritesHidden(commit: string): Promise<boolean> {
    if (!run.hasHidden) return false;
    const old = headCommit(run.host);
    const listing = old
      ? await git.fields(["diff-tree", "-r", "-z", "--no-renames", "--name-only", old, commit])
      : await git.fields(["ls-tree", "-r", "-z", "--name-only", commit]);
    for (const path of listing.filter(run.isHidden)) {
      const [entry] = await git.fields(["ls-tree", "-z", commit, "--", path]);
      const blob = entry?.split(/\s/)[2];
      if (blob && !(await authorship.hasUserCommitted(path, blob))) return true;
    }
    return false;
  }
  return {
    runName: run.name,
    branchesInUse: branchesInUse(git.repo),
    isHidden: run.isHidden,
    isAncestor: (older, newer) => isAncestor(git, older, newer),
    overwritesHidden,
  };
}

/** A merge commit of two commits. `undefined` on a conflict, and with a git older than 2.38. */
export async function mergeCommits(
  git: Git,
  [ours, theirs]: readonly [string, string],
  message: string,
): Promise<string | undefined> {
  const started = Date.now();
  const merged = await git
    .lines(["merge-tree", "--write-tree", ours, theirs])
    .catch(debug.dropped("merge two commits"));
  if (!merged?.[0]) return undefined;
  const [commit] = await git.lines([
    "commit-tree",
    merged[0],
    "-p",
    ours,
    "-p",
    theirs,
    "-m",
    message,
  ]);
  returnToOwner(git.repo.commonDir, started);
  return commit;
}
