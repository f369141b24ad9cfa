import { foldPath, isInGitFolder, isPlainName } from "../fs/names.ts";
import { UPSTREAM_KEY } from "./config.ts";
import {
  compareStates,
  type GitChange,
  type GitState,
  headCommit,
  isValidRef,
  OBJECT_ID,
  setKey,
  subjectOf,
  symbolicTarget,
} from "./state.ts";

/** One repository: as both sides last agreed, as the user has it, and as the agent has it. */
export interface GitSides {
  base: GitState;
  host: GitState;
  inside: GitState;
}

/** What a decision needs to know of the host's repository, which has the objects of both sides. */
export interface GitFacts {
  /** The run's name, for the branches that keep what cannot follow. */
  runName: string;
  /** Branches that other worktrees have checked out. */
  branchesInUse: readonly string[];
  isHidden(path: string): boolean;
  isAncestor(older: string, newer: string): Promise<boolean>;
  /** Whether checking this commit out would overwrite a hidden file with the agent's content. */
  overwritesHidden(commit: string): Promise<boolean>;
  /** Joins two lines of work on the current branch. Absent: the agent's is kept apart. */
  merge?(ours: string, theirs: string): Promise<string | undefined>;
}

export interface GitDecision {
  /** The state that both sides are to have. */
  agreed: GitState;
  notices: string[];
}

const INDEX_ENTRY = /^(100644|100755|120000|160000) ([0-9a-f]{40}|[0-9a-f]{64}) [0-3]$/;

/**
 * Decides how the two sides of a repository join. The user's side wins, and no commit is dropped.
 */
export async function decideGit(sides: GitSides, facts: GitFacts): Promise<GitDecision> {
  const { host, inside } = sides;
  const agreed = { ...host };
  const notices: string[] = [];

  function keepAside(id: string, what: string, why: string): string {
    const branch = spareBranch(facts.runName, id, agreed);
    agreed[branch] = id;
    notices.push(`The agent's ${what} is kept as the branch ${shortName(branch)}, since ${why}.`);
    return branch;
  }

  async function decideRef({ key, from, to }: GitChange): Promise<void> {
    const ours = host[key];
    const isInUse = facts.branchesInUse.includes(key);
    if (to === undefined) {
      if (ours === from && !isInUse) delete agreed[key];
      return;
    }
    if (ours && ours !== from && (await facts.isAncestor(to, ours))) return;
    let next: string | undefined;
    if (ours === from || (ours && (await facts.isAncestor(ours, to)))) next = to;
    else if (ours && key === symbolicTarget(host.HEAD)) next = await facts.merge?.(ours, to);
    if (isInUse) keepAside(to, shortName(key), "another worktree has that checked out");
    else if (!next) keepAside(to, shortName(key), "you have moved that too");
    else if (clashes(key, agreed))
      keepAside(to, shortName(key), "its name clashes with one of yours");
    else agreed[key] = next;
  }

  async function decideHead({ from, to = "" }: GitChange): Promise<void> {
    const branch = symbolicTarget(to);
    const commit = headCommit(inside);
    if (host.HEAD !== from) {
      if (!branch && !Object.values(agreed).includes(to)) {
        keepAside(to, "detached HEAD", "you have switched too");
      }
    } else if (!branch || !facts.branchesInUse.includes(branch)) agreed.HEAD = to;
    else if (commit) {
      agreed.HEAD = `ref: ${keepAside(commit, "HEAD", "another worktree has that branch")}`;
    }
  }

  const changes = outgoingChanges(sides).filter(({ key, to }) => to !== host[key]);
  // Deletions first, since they free names.
  const refs = changes.filter(({ key }) => key.startsWith("refs/"));
  for (const change of refs.filter(({ to }) => !to)) await decideRef(change);
  for (const change of refs.filter(({ to }) => to)) await decideRef(change);
  for (const change of changes) {
    const { key, from, to } = change;
    const path = subjectOf("index", key);
    if (key === "HEAD") await decideHead(change);
    else if (key.startsWith("refs/") || (path !== undefined && facts.isHidden(path))) continue;
    else if (host[key] === from) setKey(agreed, key, to);
  }

  const [oldHead, newHead] = [headCommit(host), headCommit(agreed)];
  const branch = symbolicTarget(host.HEAD);
  if (newHead && newHead !== oldHead && (await facts.overwritesHidden(newHead))) {
    setKey(agreed, "HEAD", host.HEAD);
    if (branch) setKey(agreed, branch, host[branch]);
    keepAside(newHead, "commit", "checking it out would overwrite a hidden file");
  }
  // The user's branch must not vanish from under them.
  if (branch && agreed.HEAD === host.HEAD && !agreed[branch]) setKey(agreed, branch, host[branch]);
  return { agreed, notices };
}

/** What the agent has changed, of the keys and values that may come out at all. */
export function outgoingChanges({ base, host, inside }: GitSides): GitChange[] {
  return compareStates(base, inside).filter(
    ({ key, to }) => followsBothWays(key) && isAcceptable(key, to, host, inside),
  );
}

/** What to change inside. Keys that only go in are sent when the host changes them. */
export function incomingChanges({ base, host, inside }: GitSides, agreed: GitState): GitChange[] {
  const isKeptInside = ({ key, from }: GitChange): boolean =>
    base[key] === agreed[key] &&
    key.startsWith("config:") &&
    !isAcceptable(key, from, host, inside);
  return [
    ...compareStates(inside, agreed).filter(
      (one) => followsBothWays(one.key) && !isKeptInside(one),
    ),
    ...compareStates(base, agreed)
      .filter(({ key }) => !followsBothWays(key))
      .map((change) => ({ ...change, from: inside[change.key] }))
      .filter(({ key, from, to }) => !key.startsWith("refs/") || from !== to),
  ];
}

export function followsBothWays(key: string): boolean {
  const setting = subjectOf("config", key);
  if (setting !== undefined) return UPSTREAM_KEY.test(setting);
  return /^(HEAD$|operation$|index:|stash:|refs\/(heads|tags|notes)\/)/.test(key);
}

/** `sandbox/NAME`, with a number if another commit has that. */
export function spareBranch(runName: string, id: string, state: GitState): string {
  const stem = `refs/heads/sandbox${state["refs/heads/sandbox"] ? "-" : "/"}${runName}`;
  let branch = stem;
  for (let count = 2; (state[branch] ?? id) !== id; count++) branch = `${stem}-${count}`;
  return branch;
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|tags)\//, "");
}

function isAcceptable(
  key: string,
  value: string | undefined,
  host: GitState,
  inside: GitState,
): boolean {
  if (key === "HEAD") {
    const branch = symbolicTarget(value);
    if (branch) return branch.startsWith("refs/heads/") && isValidRef(branch);
    return OBJECT_ID.test(value ?? "");
  }
  if (value === undefined) return true;
  if (key.startsWith("refs/")) return isValidRef(key) && OBJECT_ID.test(value);
  const stash = subjectOf("stash", key);
  if (stash !== undefined) return OBJECT_ID.test(stash) && !/\p{Cc}/u.test(value);
  const path = subjectOf("index", key);
  if (path !== undefined) {
    const isWellFormed = value === "" || value.split(",").every((one) => INDEX_ENTRY.test(one));
    return isWellFormed && path.split("/").every(isPlainName) && !isInGitFolder(path);
  }
  // An operation can name commands to run, so only its end comes out.
  const [, branch, field] = UPSTREAM_KEY.exec(subjectOf("config", key) ?? "") ?? [];
  if (!branch || !isValidRef(`refs/heads/${branch}`)) return false;
  // A remote that the user has not named could be any address, or a program.
  const remote = inside[`config:branch.${branch}.remote`];
  const isKnown = remote === "." || host[`config:remote.${remote}.url`] !== undefined;
  return isKnown && (field === "remote" || isValidRef(value));
}

/** Whether a new ref would need the same file as another one. */
function clashes(ref: string, state: GitState): boolean {
  if (state[ref]) return false;
  const own = `${foldPath(ref)}/`;
  return Object.keys(state)
    .filter((key) => key.startsWith("refs/"))
    .map((key) => `${foldPath(key)}/`)
    .some((other) => other.startsWith(own) || own.startsWith(other));
}
