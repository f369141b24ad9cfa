import { cpSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../common/errors.ts";
import { inspect, shown } from "../fs/paths.ts";
import { blobId, type Item, keyOf } from "../fs/version.ts";
import { writeGitOnHost } from "../git/host.ts";
import { branchesInUse, repoAt } from "../git/layout.ts";
import { readGitState } from "../git/read-state.ts";
import { Git } from "../git/run.ts";
import {
  compareStates,
  type GitChange,
  type GitState,
  isRefKey,
  setKey,
  symbolicTarget,
} from "../git/state.ts";
import { removeFolder } from "../state/folders.ts";
import type { ChangeLine, Journal } from "./journal.ts";
import {
  assertEnded,
  carryOver,
  isChange,
  killedAttempt,
  type Left,
  nameIn,
  operate,
  ProjectReader,
  type Step,
  stretchOf,
  takeSteps,
} from "./operation.ts";
import type { RunRecord } from "./records.ts";
import {
  type Stretch,
  type Summary,
  stretchesOf,
  summariseFiles,
  summariseRefs,
} from "./summary.ts";
import { withJournal } from "./work.ts";
import { describeFailure } from "./writer.ts";

export interface Undone extends Summary {
  /** Undoing this record brings back what was there. Unset: nothing was changed. */
  record?: RunRecord;
  /** There was nothing that could be reversed. */
  isSame: boolean;
  /** What stays as it is, because someone has changed it since or it could not be written. */
  left: Left[];
}

/** What to do to one repository: change its state, take its `.git` away, or bring that back. */
interface GitStep {
  repo: string;
  changes: GitChange[];
  action?: "remove" | "restore";
}

/**
 * Reverses the changes of a run, an undo or an apply, and nobody else's. `dryRun` writes nothing.
 */
export function undoChanges(stateDir: string, run: RunRecord, dryRun = false): Promise<Undone> {
  assertEnded(run);
  return withJournal(stateDir, run, async (source) => {
    const { changes } = source.read();
    const left: Left[] = [];
    const steps = await planFiles(source, run.project, changes, left);
    const gitSteps = await planGit(run.project, changes, left);
    const summarise = (done: readonly Step[]): Summary => ({
      files: summariseFiles(source.versions, run.project, done.map(stretchOf)),
      refs: summariseRefs(run.project, gitSteps),
    });
    const isSame = steps.length + gitSteps.length === 0;
    const isOver = isSame && !killedAttempt(stateDir, "undo", run);
    if (dryRun || isOver) return { ...summarise(steps), isSame, left };

    let failures = new Map<Step, string>();
    const record = await operate(stateDir, "undo", run, async (journal) => {
      const attempt = (step: GitStep): Promise<unknown> =>
        takeGitStep(source, journal, step, run.name).catch((error) => {
          left.push({
            path: shown(run.project, `${step.repo}/.git`),
            reason: describeFailure(error),
          });
        });
      // A `.git` goes before the folder around it, and a ref comes after the objects that it needs.
      for (const step of gitSteps.filter(({ action }) => action === "remove")) await attempt(step);
      failures = await takeSteps(journal, steps);
      for (const step of gitSteps.filter(({ action }) => action !== "remove")) await attempt(step);
    });
    for (const [{ tree, path }, reason] of failures)
      left.push({ path: nameIn(run.project, tree.root, path), reason });
    return {
      ...summarise(steps.filter((step) => !failures.has(step))),
      record,
      isSame: false,
      left,
    };
  });
}

async function planFiles(
  source: Journal,
  project: string,
  changes: ChangeLine[],
  left: Left[],
): Promise<Step[]> {
  const reader = new ProjectReader();
  const steps: Step[] = [];
  for (const stretches of stretchesOf(changes).values()) {
    const { root = "", path = "" } = stretches[0] ?? {};
    try {
      const step = await reader.find(root, path);
      const { next, isWhole } = await reverse(source, step.current, stretches);
      if (isChange({ ...step, next })) steps.push({ ...step, next });
      if (!isWhole)
        left.push({ path: nameIn(project, root, path), reason: "it has been changed since" });
    } catch (error) {
      left.push({ path: nameIn(project, root, path), reason: describeFailure(error) });
    }
  }
  return steps;
}

/** Takes the stretches out of a file, from the last to the first, for as long as that is clean. */
async function reverse(
  { versions }: Journal,
  current: Item | undefined,
  stretches: readonly Stretch[],
): Promise<{ next?: Item; isWhole: boolean }> {
  let next = current;
  for (const { before, after, keys = [] } of stretches.toReversed()) {
    if (keyOf(before) === keyOf(after)) continue;
    const isAgents = keys.includes(keyOf(next?.version));
    const result = await carryOver(versions, next, {
      from: isAgents ? next?.version : after,
      to: before,
    });
    if (!result) return { next, isWhole: false };
    next = result.next;
  }
  return { next, isWhole: true };
}

async function planGit(project: string, changes: ChangeLine[], left: Left[]): Promise<GitStep[]> {
  const lines = changes.filter((line) => line.type !== "file");
  const steps: GitStep[] = [];
  for (const repo of new Set(lines.map((line) => line.repo))) {
    const own = lines.filter((line) => line.repo === repo);
    const existence = own.find((line) => line.type === "repo");
    const found = repoAt(repo);
    if (existence?.exists === false && !inspect(`${repo}/.git`))
      steps.push({ repo, changes: [], action: "restore" });
    if (!found) continue;
    const leave = (what: string, reason: string): unknown => left.push({ path: what, reason });
    try {
      const current = await readGitState(new Git(found));
      const made = own.flatMap((line) => (line.type === "git" ? line.changes : []));
      const wanted = reverseGit(current, made, branchesInUse(found), leave);
      const hasRefs = Object.keys(wanted).some((key) => /^(refs\/|stash:)/.test(key));
      // A repository that the agent made goes too, unless the user has put something in it.
      const isRemoved = existence?.exists === true && !hasRefs;
      const branch = symbolicTarget(wanted.HEAD);
      if (branch && hasRefs && current[branch] && !wanted[branch]) {
        wanted[branch] = current[branch];
        leave(branch, "you have switched to it");
      }
      const reversal = compareStates(current, wanted);
      if (isRemoved) steps.push({ repo, changes: reversal, action: "remove" });
      else if (reversal.length > 0) steps.push({ repo, changes: reversal });
    } catch (error) {
      leave(shown(project, `${repo}/.git`), describeFailure(error));
    }
  }
  return steps;
}

/** Sets back each key that still has the value that it was given. */
function reverseGit(
  current: GitState,
  made: readonly GitChange[],
  inUse: readonly string[],
  leave: (ref: string, reason: string) => void,
): GitState {
  const wanted = { ...current };
  const stuck = new Set<string>();
  for (const { key, from, to } of made.toReversed()) {
    if (stuck.has(key) || wanted[key] === from) continue;
    const isInUse = inUse.includes(key) || inUse.includes(symbolicTarget(from) ?? "");
    if (wanted[key] === to && !isInUse) {
      setKey(wanted, key, from);
      continue;
    }
    stuck.add(key);
    if (isRefKey(key))
      leave(key, isInUse ? "another worktree has it checked out" : "it has moved since");
  }
  return wanted;
}

async function takeGitStep(
  source: Journal,
  journal: Journal,
  step: GitStep,
  name: string,
): Promise<void> {
  const { repo, changes, action } = step;
  const keptIn = ({ folder }: Journal): string => join(folder, "repos", blobId(Buffer.from(repo)));
  if (action === "remove") {
    await journal.record({ type: "repo", repo, exists: false }, async () =>
      move(`${repo}/.git`, keptIn(journal)),
    );
  } else if (action === "restore") {
    const restore = async (): Promise<void> =>
      cpSync(keptIn(source), `${repo}/.git`, { recursive: true });
    await journal.record({ type: "repo", repo, exists: true }, restore);
    // So that undoing this in turn can tell these refs from later ones of the user's.
    const found = repoAt(repo);
    const restored = found ? compareStates({}, await readGitState(new Git(found))) : [];
    journal.append({ type: "git", repo, changes: restored.filter(({ key }) => key !== "HEAD") });
  } else {
    const found = repoAt(repo);
    if (!found) throw new Error("it is gone");
    const git = new Git(found);
    const current = await readGitState(git);
    await writeGitOnHost(journal, git, { current, changes, reason: `sandbox undo ${name}` });
  }
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    removeFolder(from);
  }
}
