import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { isFolderPath, withoutSlash } from "../fs/names.ts";
import { inspect, isWithinAny } from "../fs/paths.ts";
import type { Item } from "../fs/version.ts";
import { whyBadLink, whyReachesGit } from "../rules/paths.ts";
import { SecretRestorer } from "../rules/restore-secrets.ts";
import {
  assertNotMerging,
  type GitApplication,
  keepOnBranch,
  planGitApplication,
  takeGitApplication,
} from "./apply-git.ts";
import { type HeldFile, type Journal, placeOf } from "./journal.ts";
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
import { type Summary, summariseFiles, summariseRefs } from "./summary.ts";
import { heldKey, unappliedWork, withJournal } from "./work.ts";
import { describeFailure, withHostMode } from "./writer.ts";

const debug = debugLog("workspace");

export interface ApplyOptions {
  /** On a conflict, take the agent's version. */
  force?: boolean;
  /** Only these absolute paths and what is in them, and nothing of git's. Default: all. */
  paths?: readonly string[];
}

export interface Applied extends Summary {
  /** Undoing this record takes the work out again. Unset: nothing was changed. */
  record?: RunRecord;
  /** Paths that both sides changed. Unless forced, nothing is applied while there are any. */
  conflicts: string[];
  /** On a conflict: the branch that holds the agent's commits. */
  branch?: string;
  /** What could not be written. It stays held. */
  left: Left[];
  notices: string[];
}

interface FilePlan {
  steps: Map<HeldFile, Step>;
  conflicts: string[];
  notices: string[];
}

/**
 * Brings out what a run holds: all of a copy's work, or what waited for the user in another run.
 */
export function applyHeld(
  stateDir: string,
  run: RunRecord,
  options: ApplyOptions = {},
): Promise<Applied> {
  const { force = false, paths = [] } = options;
  assertEnded(run);
  if (!inspect(run.project)?.isDirectory()) {
    throw new SandboxError(`${run.project} is gone.`, {
      fix: "Move it back, or make that folder again.",
    });
  }
  return withJournal(stateDir, run, async (source) => {
    const work = unappliedWork(stateDir, run, source.read());
    const held = work.held.filter(
      (line) => paths.length === 0 || isWithinAny(paths, withoutSlash(placeOf(line))),
    );
    const repos: GitApplication[] = [];
    for (const root of new Set(held.map((line) => line.root))) {
      assertNotMerging(root, run.name, work.heldGit.find(({ repo }) => repo === root)?.base);
    }
    for (const line of paths.length === 0 ? work.heldGit : []) {
      repos.push(await planGitApplication(stateDir, source, line, { name: run.name, force }));
    }
    const isOnBranch = (line: HeldFile): boolean => repos.some((repo) => repo.staysOnBranch(line));
    const plan = await planFiles(
      source,
      run.project,
      held.filter((line) => !isOnBranch(line)),
      force,
    );
    const { conflicts, notices } = plan;
    const steps = [...plan.steps.values()].filter(isChange);
    if (conflicts.length > 0 && !force) {
      const own = repos.find(({ line }) => line.repo === run.project);
      const branch = own && (await keepOnBranch(own, run.name));
      return { files: [], refs: [], conflicts, branch, left: [], notices };
    }
    const taken = [
      ...held.filter((line) => plan.steps.has(line) || isOnBranch(line)),
      ...repos.map(({ line }) => line),
    ];
    const result: Applied = { files: [], refs: [], conflicts, left: [], notices };
    if (taken.length === 0 && !killedAttempt(stateDir, "apply", run)) return result;

    result.record = await operate(stateDir, "apply", run, async (journal, record) => {
      const failures = await takeSteps(journal, steps);
      for (const [{ tree, path }, reason] of failures)
        result.left.push({ path: nameIn(run.project, tree.root, path), reason });
      result.files = summariseFiles(
        journal.versions,
        run.project,
        steps.filter((step) => !failures.has(step)).map(stretchOf),
      );
      for (const repo of repos) {
        const done = await takeGitApplication(stateDir, source, journal, repo, run.name);
        result.refs.push(...summariseRefs(run.project, [done]));
        notices.push(...done.notices);
      }
      const failed = [...plan.steps]
        .filter(([, step]) => failures.has(step))
        .map(([line]) => heldKey(line));
      record.took = taken.map(heldKey).filter((key) => !failed.includes(key));
    });
    return result;
  });
}

async function planFiles(
  source: Journal,
  project: string,
  held: HeldFile[],
  force: boolean,
): Promise<FilePlan> {
  const reader = new ProjectReader();
  const plan: FilePlan = { steps: new Map(), conflicts: [], notices: [] };
  const latest = new Map(held.map((line) => [placeOf(line), line]));
  const secrets = new SecretRestorer();
  // All are learnt first, since a file that the agent moved has its secrets under the old name.
  const asShown = new Map<string, Item>();
  for (const [place, { root, path, before }] of latest) {
    const { current } = (await reader.find(root, path).catch(debug.dropped(`read ${place}`))) ?? {};
    // A file that is just as the agent got it went in whole, as one that is unmasked does.
    if (current && current.version.id !== before?.id)
      asShown.set(place, secrets.learn(place, current));
  }
  for (const line of held) {
    const { root, path, before, after } = line;
    const name = nameIn(project, root, path);
    try {
      const step = await reader.find(root, path);
      const { tree, current } = step;
      // Of several versions of one file, the agent's last is the one that is meant.
      if (latest.get(placeOf(line)) !== line) {
        plan.steps.set(line, { ...step, next: current });
        continue;
      }
      const theirs = after && (await source.versions.get(after));
      const refusal =
        whyReachesGit(tree, path, theirs) ?? (theirs && whyBadLink(tree, path, theirs));
      if (line.kind === "refused" || refusal) {
        plan.notices.push(`Not applied, since ${refusal ?? line.reason}: ${name}`);
        continue;
      }
      const ours = asShown.get(placeOf(line)) ?? current;
      const joined = await carryOver(source.versions, ours, { from: before, to: after });
      if (!joined && !isFolderPath(path)) plan.conflicts.push(name);
      const chosen = joined || !force ? joined?.next : theirs;
      const arriving = chosen && secrets.restore(placeOf(line), chosen);
      if (chosen && !arriving) {
        throw new Error("the agent changed a line with a secret, so copy that change by hand");
      }
      // What arrives is new here, whenever the agent wrote it, so that builds take it up.
      const next =
        arriving &&
        withHostMode(
          { ...arriving, version: { ...arriving.version, mtime: Date.now() } },
          current?.version,
        );
      plan.steps.set(line, { ...step, next });
    } catch (error) {
      throw new SandboxError(`Nothing was applied, because of ${name}: ${describeFailure(error)}`, {
        fix: "Name the other paths with --path.",
        cause: error,
      });
    }
  }
  return plan;
}
