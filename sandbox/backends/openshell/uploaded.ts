import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { messageOf, usageError } from "../../../common/errors.ts";
import { oneLine, shellQuote } from "../../../common/text.ts";
import type { UploadPlan } from "../../../runtime/openshell/upload.ts";
import type { Project } from "../../../session/backend.ts";
import { apply } from "../../../workspace/apply/apply.ts";
import { isWithin, isWithinAny, realPath } from "../../../workspace/fs/paths.ts";
import { parseMount } from "../../../workspace/layout/roots.ts";
import {
  awayFile,
  copyFolder,
  listRuns,
  type RunRecord,
} from "../../../workspace/state/records.ts";
import {
  describeCopy,
  openWorkspace,
  type WorkspaceOptions,
} from "../../../workspace/workspace.ts";
import { UPLOAD_ROOT } from "./mounts.ts";

/** Uploads the run's copy of the project, less the hidden files. Closing applies its changes. */
export async function openUploaded(options: WorkspaceOptions, reason: string): Promise<Project> {
  const { stateDir, name, extraMounts = [] } = options;
  const writable = extraMounts.find((spec) => !parseMount(spec, options).readOnly);
  if (writable) {
    throw usageError(
      `--mount ${writable} cannot be writable: the project is uploaded, since ${reason}.`,
      "Add :ro, or use --runtime docker",
    );
  }
  const workspace = await openWorkspace({
    ...options,
    copy: true,
    snapshot: true,
    announcesCopy: false,
  });
  const copies = workspace.mounts.filter((mount) => mount.type === "bind" && !mount.readOnly);
  const roots = copies.map(({ target }) => target);
  let top = dirname(workspace.path);
  while (!roots.every((root) => root !== top && isWithin(top, root))) top = dirname(top);
  const insideOf = (path: string): string => join(UPLOAD_ROOT, relative(top, path));
  const findRun = (): RunRecord | undefined =>
    listRuns(stateDir, realPath(workspace.path)).find((run) => run.name === name);
  const write = (file: string, line: string): string =>
    `printf '%s\\n' ${shellQuote(line)} >${shellQuote(insideOf(file))}`;

  async function upload(): Promise<UploadPlan> {
    await workspace.ready;
    const run = findRun() as RunRecord;
    // A linked worktree and its repository name each other by full paths.
    const links = run.repos
      .filter(
        ({ workTree, gitDir, commonDir }) =>
          gitDir !== commonDir && [workTree, gitDir].every((path) => isWithinAny(roots, path)),
      )
      .flatMap(({ workTree, gitDir }) => [
        { file: `${workTree}/.git`, line: `gitdir: ${insideOf(gitDir)}` },
        { file: `${gitDir}/gitdir`, line: insideOf(`${workTree}/.git`) },
      ]);
    const trees = roots.map((root) => ({
      local: copyFolder(stateDir, run) + root,
      inside: insideOf(root),
      except: [],
      fixUps: links
        .filter(({ file }) => isWithin(root, file))
        .map(({ file, line }) => write(file, line)),
    }));
    return { trees, marker: awayFile(stateDir, run), applies: !options.copy };
  }

  async function close(): Promise<string[]> {
    const notices = await workspace.close();
    const run = findRun();
    const isAway = !run || existsSync(awayFile(stateDir, run));
    if (isAway) return notices;
    if (options.copy) return [...notices, describeCopy(name)];
    return [...notices, ...(await applyWork(options, run))];
  }

  let closed: Promise<string[]> | undefined;
  const inside = insideOf(workspace.path);
  const notices = [...workspace.notices, `The project is uploaded to ${inside}, since ${reason}.`];
  const mounts = workspace.mounts.filter((mount) => !copies.includes(mount));
  return { ...workspace, inside, upload, mounts, notices, close: () => (closed ??= close()) };
}

async function applyWork({ stateDir, env }: WorkspaceOptions, run: RunRecord): Promise<string[]> {
  const byHand = `See the work: sandbox diff ${run.name}. Merge it: sandbox apply ${run.name}`;
  try {
    const result = await apply(stateDir, run, env);
    const { conflicts, record, notices, files } = result;
    if (conflicts.length > 0) {
      const where = result.branch ? `The work is on the branch ${result.branch}.` : byHand;
      return [
        `Nothing was applied: you and the agent both changed ${conflicts.map((path) => oneLine(path)).join(", ")}`,
        where,
      ];
    }
    const count = `${files.length} change${files.length === 1 ? "" : "s"}`;
    const done =
      record &&
      `Brought back ${count}. See: sandbox diff ${run.name}. Take back: sandbox undo ${record.name}`;
    const warnings = files.flatMap(({ path, flags }) =>
      flags.map((flag) => `Check ${oneLine(path)} before you use it on the host: ${flag}`),
    );
    return [done, ...warnings, ...notices].filter((line) => line !== undefined);
  } catch (error) {
    return [`Nothing was applied: ${messageOf(error)}`, byHand];
  }
}
