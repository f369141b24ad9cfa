import { debugLog } from "../../common/debug.ts";
import { otherCheckouts, type Repo } from "../git/layout.ts";
import { compareRefs, type Refs } from "../git/refs.ts";
import { type Git, openGit } from "../git/run.ts";
import { ask, type Quarantine } from "./quarantine.ts";

const debug = debugLog("workspace");

/** One checkout's refs: before the run, in the project now, and in the run's copy. */
export interface Sides {
  base: Refs;
  ours: Refs;
  theirs: Refs;
}

export interface RefPlan {
  /** New object ids by full name. */
  updates: Map<string, string>;
  /** Where `HEAD` goes, if the agent left it elsewhere: a branch, or an object id. */
  head?: string;
  notices: string[];
}

/** Decides how the agent's branches and tags join the project's. No ref is deleted, and no commit is left without one. */
export async function planRefs(
  { git }: Quarantine,
  repo: Repo,
  { base, ours, theirs }: Sides,
  name: string,
): Promise<RefPlan> {
  const plan: RefPlan = { updates: new Map(), notices: [] };
  const busy = otherCheckouts(repo).map(({ branch }) => branch);
  const contains = (tip: string, id: string): Promise<boolean> =>
    git(["merge-base", "--is-ancestor", id, tip]).then(
      () => true,
      () => false,
    );
  const keepAside = (id: string, what: string): void => {
    const branch = spareBranch(name, id, new Map([...ours.ids, ...plan.updates]));
    plan.updates.set(branch, id);
    plan.notices.push(
      `The agent's ${what} is kept as the branch ${branch.slice("refs/heads/".length)}`,
    );
  };

  for (const { name: ref, from, to } of compareRefs(base, theirs)) {
    const mine = ours.ids.get(ref);
    if (!to || to === mine || !/^refs\/(heads|tags)\//.test(ref)) continue;
    if (mine && mine !== from && (await contains(mine, to))) continue;
    const clashes = [...ours.ids.keys()].some(
      (other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`),
    );
    const isFree = !busy.includes(ref) && !clashes;
    let next = isFree && (mine === from || (mine && (await contains(to, mine)))) ? to : undefined;
    if (!next && mine && ref === ours.branch) next = await mergeCommit(git, mine, to, name);
    if (next) plan.updates.set(ref, next);
    else keepAside(to, ref.replace(/^refs\/(heads|tags)\//, ""));
  }
  for (const { id } of theirs.stashes) {
    if (!base.stashes.some((one) => one.id === id) && ![...ours.ids.values()].includes(id))
      keepAside(id, "stash");
  }

  const [start, end] = [base.ids.get("HEAD"), theirs.ids.get("HEAD")];
  const wanted = theirs.branch ?? end;
  if (
    !wanted ||
    wanted === (base.branch ?? start) ||
    wanted === (ours.branch ?? ours.ids.get("HEAD"))
  )
    return plan;
  // An apply that was killed may have moved the branch already.
  const hasStayed =
    ours.branch === base.branch &&
    [start, theirs.ids.get(base.branch ?? "")].includes(ours.ids.get("HEAD"));
  const arrives = !theirs.branch || (plan.updates.get(wanted) ?? ours.ids.get(wanted)) === end;
  if (hasStayed && arrives && !busy.includes(wanted)) plan.head = wanted;
  else if (!theirs.branch) keepAside(wanted, "detached HEAD");
  return plan;
}

/** Moves the refs, and brings the index along for the paths that differ between the old `HEAD` and the new. */
export async function moveRefs(
  repo: Repo,
  ours: Refs,
  { updates, head }: RefPlan,
  name: string,
): Promise<void> {
  const git = await openGit(repo);
  const next = head ?? ours.branch ?? "HEAD";
  const [from, to] = [
    ours.ids.get("HEAD"),
    next.includes("/") || next === "HEAD" ? (updates.get(next) ?? ours.ids.get(next)) : next,
  ];
  if (to && to !== from) {
    const raw = await git([
      "diff-tree",
      "-r",
      "-z",
      "--no-renames",
      "--ignore-submodules=none",
      from ?? (await ask(git, "mktree")),
      to,
    ]);
    const entries = raw
      .toString("latin1")
      .replace(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]*\0)/g, "$1 $2\t$3");
    await git(["update-index", "-z", "--index-info"], Buffer.from(entries, "latin1"));
  }
  const reason = ["-m", `sandbox apply ${name}`];
  const lines = [...updates].map(
    ([ref, id]) => `update ${ref} ${id} ${ours.ids.get(ref) ?? "0".repeat(id.length)}\n`,
  );
  await git(["update-ref", ...reason, "--stdin"], lines.join(""));
  if (head)
    await git(
      head.includes("/")
        ? ["symbolic-ref", ...reason, "HEAD", head]
        : ["update-ref", ...reason, "--no-deref", "HEAD", head],
    );
}

/** `sandbox/NAME`, with a number if that is taken by another commit. */
export function spareBranch(name: string, id: string, taken: ReadonlyMap<string, string>): string {
  const stem = `refs/heads/sandbox${taken.has("refs/heads/sandbox") ? "-" : "/"}${name}`;
  let branch = stem;
  for (let count = 2; (taken.get(branch) ?? id) !== id; count++) branch = `${stem}-${count}`;
  return branch;
}

/** `undefined` on a conflict, and with a git older than 2.38. */
async function mergeCommit(
  git: Git,
  ours: string,
  theirs: string,
  name: string,
): Promise<string | undefined> {
  const tree = await ask(git, "merge-tree", "--write-tree", ours, theirs).catch(
    debug.dropped("The branches do not merge"),
  );
  return (
    tree &&
    ask(git, "commit-tree", tree, "-p", ours, "-p", theirs, "-m", `Merge the work of ${name}`)
  );
}
