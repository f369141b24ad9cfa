import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { usageError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { inspect, isWithinAny, shown } from "../fs/paths.ts";
import { scan } from "../fs/scan.ts";
import { hookSettings } from "../git/hook-managers.ts";
import { findRepos } from "../git/layout.ts";
import { gitVariables } from "../git/protect.ts";
import { refsIn } from "../git/refs.ts";
import { openGit } from "../git/run.ts";
import { sealOf } from "../git/seal.ts";
import { type Summary, summarise } from "../review/summary.ts";
import { sweepAll } from "../shield/repair.ts";
import { Sweeper } from "../shield/sweep.ts";
import { type Change, compare } from "../snapshot/compare.ts";
import { checkContent, restore } from "../snapshot/restore.ts";
import { isGitData, snapshotNow, workOf } from "../snapshot/work.ts";
import { type Lease, leaseFolder, saveLease } from "../state/lease.ts";
import { operate } from "../state/operation.ts";
import { copyFolder, type RunRecord, saveRecord } from "../state/records.ts";
import { leaveBranch } from "./branch.ts";
import { mergeFiles } from "./merge-files.ts";
import { moveRefs, planRefs } from "./merge-refs.ts";
import { quarantine } from "./quarantine.ts";
import { endedOperation, refuseUnfinished } from "./unfinished.ts";

export interface Applied extends Summary {
  /** Undoing this record takes the work out again. Unset: the project's files were not changed. */
  record?: RunRecord;
  /** Paths that both sides changed. Unless forced, nothing is applied while there are any. */
  conflicts: string[];
  /** On a conflict in a git repository: the branch that holds the work. */
  branch?: string;
  notices: string[];
}

/** Merges a run's copy into its project, whole or not at all. Of the copy's `.git`, only objects and refs are read. */
export async function apply(
  stateDir: string,
  run: RunRecord,
  env: Env,
  force = false,
): Promise<Applied> {
  const { copy, project, name } = run;
  if (!copy)
    throw usageError(
      `${name} was not a run with --copy, so there is nothing to apply.`,
      `See its changes: sandbox diff ${name}`,
    );
  return operate(stateDir, "apply", run, async ({ store, lease, before, commit }) => {
    const scratch = leaseFolder(stateDir, lease.id);
    mkdirSync(scratch, { recursive: true });
    const work = await workOf(store, stateDir, run);
    const now = await snapshotNow(store, stateDir, run, before);
    const files = work.changes.filter(
      ({ path, to }) =>
        isWithinAny(copy.roots, path) && !isGitData(path, run.repos) && to?.kind !== "special",
    );
    const refused = files.filter(({ path }) => isWithinAny(copy.withheld, path));
    const theirs = files
      .filter(({ path }) => !isWithinAny(copy.withheld, path))
      .map((change) => tame(change, project));
    const repos = run.repos.filter(({ workTree }) => isWithinAny(copy.roots, workTree));
    for (const repo of force ? [] : repos) refuseUnfinished(repo, work.changes, name);
    const ended = repos.flatMap((repo) => endedOperation(repo, work.changes));
    const { changes, conflicts } = await mergeFiles(
      store,
      compare(store, before, now),
      [...theirs, ...ended],
      scratch,
    );
    const result: Applied = {
      ...summarise(store, stateDir, run, { ...work, changes: theirs }),
      conflicts: conflicts.map((path) => shown(project, path)),
      notices: refused.map(
        ({ path }) => `Not applied, since it is hidden or protected: ${shown(project, path)}`,
      ),
    };

    const isStopped = conflicts.length > 0 && !force;
    const plans = [];
    for (const [at, repo] of repos.entries()) {
      const sides = {
        base: refsIn(store, before, repo),
        ours: refsIn(store, now, repo),
        theirs: refsIn(store, work.after, repo),
      };
      const takesBranch = isStopped && repo.workTree === project;
      if (!takesBranch && (isStopped || isDeepStrictEqual(sides.base, sides.theirs))) continue;
      const held = await quarantine(
        store,
        repo,
        work.changes,
        [...sides.base.ids.values()],
        join(scratch, String(at)),
      );
      if (takesBranch)
        return {
          ...result,
          branch: await leaveBranch(
            store,
            run,
            { repo, held, sides },
            theirs,
            copyFolder(stateDir, run),
          ),
        };
      plans.push({ repo, held, ours: sides.ours, plan: await planRefs(held, repo, sides, name) });
    }
    if (isStopped) return result;

    const moving = plans.filter(({ plan }) => plan.updates.size > 0 || plan.head);
    await checkContent(store, changes);
    for (const { held, plan } of moving) {
      await held.admit([
        ...plan.updates.values(),
        ...(plan.head && !plan.head.includes("/") ? [plan.head] : []),
      ]);
    }
    if (changes.length > 0 || moving.length > 0) {
      const sweeper = guard(stateDir, lease, copy.roots, before.skipped, env);
      result.record = await commit(now, async () => {
        // The index may still hold that operation's conflicts.
        for (const repo of repos.filter((one) => endedOperation(one, changes).length > 0)) {
          await (await openGit(repo))(["read-tree", "--reset", "HEAD"]);
        }
        try {
          restore(store, changes);
        } finally {
          await sweepAll(lease, sweeper);
        }
        for (const { repo, ours, plan } of moving) await moveRefs(repo, ours, plan, name);
      });
      result.notices.push(...sweeper.notices, ...moving.flatMap(({ plan }) => plan.notices));
    }
    // What was refused exists only in the copy, so the copy still counts as work.
    saveRecord(stateDir, { ...run, copy: { ...copy, applied: refused.length === 0 } });
    return result;
  });
}

/** The agent's files arrive as the project owner's, and never set-user-ID. */
function tame({ path, from, to }: Change, project: string): Change {
  const { uid = 0, gid = 0 } = from ?? inspect(project) ?? {};
  return {
    path,
    from,
    to: to && { ...to, uid, gid, mode: to.kind === "file" ? to.mode & 0o777 : to.mode },
  };
}

/** Repositories that the agent made arrive as files. The lease has them disarmed, even if we are killed. */
function guard(
  stateDir: string,
  lease: Lease,
  roots: string[],
  skipped: string[],
  env: Env,
): Sweeper {
  const { tree } = scan(roots, { skip: (path) => skipped.includes(path) });
  const { repos, gitDirs } = findRepos(tree);
  const seals = Object.fromEntries(gitDirs.map((gitDir) => [gitDir, sealOf(gitDir, tree, false)]));
  const readOnly = repos.flatMap(hookSettings);
  saveLease(
    stateDir,
    Object.assign(lease, {
      writable: roots,
      readOnly,
      skipped,
      repos,
      seals,
      env: gitVariables(env),
    }),
  );
  return new Sweeper(lease);
}
