import { relative } from "node:path";
import { SandboxError } from "../../common/errors.ts";
import { peekBytes } from "../fs/paths.ts";
import { SMALL_BYTES } from "../fs/version.ts";
import { Authorship } from "../git/authorship.ts";
import {
  decideGit,
  type GitDecision,
  outgoingChanges,
  shortName,
  spareBranch,
} from "../git/decide.ts";
import { createOnHost, factsOf, mergeCommits, writeGitOnHost } from "../git/host.ts";
import { repoAt } from "../git/layout.ts";
import { admitPack } from "../git/objects.ts";
import { emptyTree, rawDiff, readGitState, readOperation } from "../git/read-state.ts";
import { Git } from "../git/run.ts";
import {
  compareStates,
  type GitChange,
  type GitState,
  headCommit,
  OBJECT_ID,
  objectsInChanges,
} from "../git/state.ts";
import { writeGitState } from "../git/write-state.ts";
import { hasSecretName, withoutSecrets } from "../rules/secrets.ts";
import { type HeldFile, type HeldGit, type Journal, placeOf } from "./journal.ts";

/** How the agent's work in one repository joins the user's. */
export interface GitApplication {
  line: HeldGit;
  /** Absent: the agent made the repository, and the user has none yet. */
  decided?: GitDecision & { git: Git; current: GitState };
  /** Whether a file's change is committed on a branch that the user is not going to be on. */
  staysOnBranch(file: HeldFile): boolean;
}

/** Takes in the agent's objects and decides. No ref or file is changed yet. */
export async function planGitApplication(
  stateDir: string,
  source: Journal,
  line: HeldGit,
  { name, force }: { name: string; force: boolean },
): Promise<GitApplication> {
  const { base, inside } = line;
  const isHalfDone = inside.operation !== undefined && inside.operation !== base.operation;
  if (isHalfDone && !force) {
    throw new SandboxError(`Nothing was applied: ${name} left a merge or rebase unfinished.`, {
      fix: `To take its files as they are: sandbox apply ${name} --force`,
    });
  }
  const repo = repoAt(line.repo);
  if (!repo) return { line, staysOnBranch: () => false };
  const git = new Git(repo);
  const current = await readGitState(git);
  assertNotMerging(line.repo, name, base);
  // The user is not switched away from a branch on which they have committed since.
  const hasUserMoved = current.HEAD !== base.HEAD || headCommit(current) !== headCommit(base);
  const staysPut = isHalfDone || (hasUserMoved && inside.HEAD !== current.HEAD);
  const theirs = staysPut ? withoutCheckout(inside, base, name) : inside;
  const decision = await decide(stateDir, source, git, { ...line, inside: theirs }, current, name);
  const committed = staysPut && !isHalfDone ? await committedBlobs(git, line) : new Map();
  const notices =
    committed.size > 0 ? [`The agent's commits are on ${branchOf(inside, decision.agreed)}.`] : [];
  return {
    line,
    decided: { ...decision, notices: [...decision.notices, ...notices], git, current },
    staysOnBranch: (file) =>
      committed.get(relative(line.repo, placeOf(file))) === (file.after?.id ?? ""),
  };
}

/**
 * Aborting a merge or rebase would take the applied work with it. One that the agent shared is
 * exempt.
 */
export function assertNotMerging(folder: string, name: string, base: GitState = {}): void {
  const repo = repoAt(folder);
  const operation = repo && readOperation(repo);
  if (operation === undefined || operation === base.operation) return;
  throw new SandboxError(`Nothing was applied: you are in a merge or rebase in ${folder}`, {
    fix: `Finish or abort it, then run: sandbox apply ${name}`,
  });
}

export async function takeGitApplication(
  stateDir: string,
  source: Journal,
  journal: Journal,
  { line, decided }: GitApplication,
  name: string,
): Promise<{ repo: string; changes: GitChange[]; notices: string[] }> {
  let plan = decided;
  if (!plan) {
    const git = await createOnHost(journal, line.repo, { format: line.format, state: line.inside });
    const current = await readGitState(git);
    plan = {
      ...(await decide(stateDir, source, git, { ...line, base: current }, current, name)),
      git,
      current,
    };
  }
  const { git, current, agreed, notices } = plan;
  const changes = compareStates(current, agreed).filter(
    ({ key }) => !key.startsWith("config:remote."),
  );
  await writeGitOnHost(journal, git, { current, changes, reason: `sandbox apply ${name}` });
  return { repo: line.repo, changes, notices };
}

/** When the files conflict: puts the agent's commits, if it made any, on a branch of their own. */
export async function keepOnBranch(
  { line, decided }: GitApplication,
  name: string,
): Promise<string | undefined> {
  const tip = headCommit(line.inside);
  if (!decided || !tip || !OBJECT_ID.test(tip) || tip === headCommit(line.base)) return undefined;
  const { git, current } = decided;
  const key = spareBranch(name, tip, current);
  await writeGitState(
    git,
    current,
    [{ key, from: current[key], to: tip }],
    `sandbox apply ${name}`,
  );
  return shortName(key);
}

async function decide(
  stateDir: string,
  source: Journal,
  git: Git,
  { base, inside, pack }: HeldGit,
  current: GitState,
  name: string,
): Promise<GitDecision> {
  if (pack) await admitPack(git, source.versions.pathOf(pack));
  // The remotes that the user had tell which upstreams may be set.
  const remotes = Object.entries(base).filter(([key]) => key.startsWith("config:remote."));
  const sides = { base, host: { ...Object.fromEntries(remotes), ...current }, inside };
  const authorship = new Authorship(git, stateDir);
  const outgoing = outgoingChanges(sides).filter(({ key }) => !key.startsWith("index:"));
  await authorship.noteAgentCommits(objectsInChanges(outgoing));
  const isHidden = (path: string): boolean => {
    const bytes = peekBytes(`${git.repo.workTree}/${path}`, SMALL_BYTES);
    return bytes !== undefined && (hasSecretName(path) || withoutSecrets(path, bytes) !== bytes);
  };
  return decideGit(sides, {
    ...factsOf(git, authorship, { name, host: current, hasHidden: true, isHidden }),
    merge: (ours, theirs) => mergeCommits(git, [ours, theirs], `Merge the work of ${name}`),
  });
}

/** The agent's state with only its refs changed. A detached commit gets a branch. */
function withoutCheckout(inside: GitState, base: GitState, name: string): GitState {
  const isCheckout = ([key]: [string, string]): boolean => /^(HEAD$|operation$|index:)/.test(key);
  const state = Object.fromEntries([
    ...Object.entries(inside).filter((entry) => !isCheckout(entry)),
    ...Object.entries(base).filter(isCheckout),
  ]);
  const { HEAD: head = "" } = inside;
  if (OBJECT_ID.test(head) && head !== base.HEAD) state[spareBranch(name, head, state)] = head;
  return state;
}

/** What the agent's commits have at each path that they changed. Empty: they removed it. */
async function committedBlobs(git: Git, { base, inside }: HeldGit): Promise<Map<string, string>> {
  const [start, tip] = [headCommit(base), headCommit(inside)];
  if (!tip || !OBJECT_ID.test(tip)) return new Map();
  const changes = await rawDiff(git, "diff-tree", "-r", start ?? (await emptyTree(git)), tip);
  const blobs = new Map(
    changes.map(({ path, status, to }) => [path, status === "D" ? "" : to.slice(7)]),
  );
  // Nor are the folders made that only those files need.
  for (const { path } of changes.filter(({ status }) => status === "A")) {
    const parts = path.split("/");
    for (let count = 1; count < parts.length; count++)
      blobs.set(parts.slice(0, count).join("/"), "");
  }
  return blobs;
}

function branchOf(inside: GitState, agreed: GitState): string {
  const tip = headCommit(inside);
  const ref = Object.keys(agreed).find(
    (key) => key.startsWith("refs/heads/") && agreed[key] === tip,
  );
  return ref
    ? `the branch ${shortName(ref)}. To merge them: git merge ${shortName(ref)}`
    : "its branch";
}
