// What `undo` and `apply` have in common. Each is a record of its own, and so can be undone.
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { codeOf, SandboxError } from "../../common/errors.ts";
import { thisProcess } from "../../common/owner.ts";
import { newRunId } from "../../common/state-folder.ts";
import { isFolderPath, parentOf, withoutSlash } from "../fs/names.ts";
import { shown } from "../fs/paths.ts";
import { type Found, Tree, tidiedNames } from "../fs/tree.ts";
import { type Item, keyOf, type Version } from "../fs/version.ts";
import { projectFolder } from "../state/folders.ts";
import { tryLock } from "../state/lock.ts";
import { Journal } from "./journal.ts";
import {
  isGoing,
  listRuns,
  newRecord,
  type RunRecord,
  recordFolder,
  saveRecord,
} from "./records.ts";
import { endRecord } from "./retention.ts";
import type { Stretch } from "./summary.ts";
import type { VersionStore } from "./versions.ts";
import { describeFailure, mergeText, writeOnHost } from "./writer.ts";

const debug = debugLog("workspace");

/** One write that an operation is going to make. */
export interface Step {
  tree: Tree;
  path: string;
  current?: Found;
  next?: Item;
}

/** Something that an operation has left as it was, and why. */
export interface Left {
  path: string;
  reason: string;
}

/** Reads the user's files for an operation. */
export class ProjectReader {
  readonly #trees = new Map<string, Tree>();
  readonly #tidied = new Set<string>();

  async find(root: string, path: string): Promise<Step> {
    const tree = this.#trees.get(root) ?? new Tree(root);
    this.#trees.set(root, tree);
    const folder = tree.locate(parentOf(path));
    if (!this.#tidied.has(folder) && tree.hasFolder(parentOf(path))) tidiedNames(folder);
    this.#tidied.add(folder);
    return { tree, path, current: await tree.find(path) };
  }
}

/** Refuses while the target's agent may still be changing things. */
export function assertEnded(target: RunRecord): void {
  if (!isGoing(target)) return;
  throw new SandboxError(`${target.name} is still at work in ${target.project}.`, {
    fix: `Wait for it, or run: sandbox stop ${target.name}`,
  });
}

/** Makes the change from `from` to `to` to a third version. `undefined`: the two conflict. */
export async function carryOver(
  store: VersionStore,
  current: Item | undefined,
  { from, to }: { from?: Version; to?: Version },
): Promise<{ next?: Item } | undefined> {
  if (keyOf(current?.version) === keyOf(to)) return { next: current };
  const next = to && (await store.get(to));
  if (keyOf(current?.version) === keyOf(from)) return { next };
  const base = from && (await store.get(from).catch(debug.dropped("read the base of a merge")));
  const merged = base && current && next && (await mergeText(base, current, next));
  return merged && { next: merged };
}

/** Runs `change` with a journal of its own. An attempt that was killed is taken up and finished. */
export async function operate(
  stateDir: string,
  kind: "undo" | "apply",
  target: RunRecord,
  change: (journal: Journal, record: RunRecord) => Promise<void>,
): Promise<RunRecord> {
  const { project } = target;
  const unlock = tryLock(join(projectFolder(stateDir, project), "operation"));
  if (!unlock)
    throw new SandboxError(`Another undo or apply is at work in ${project}.`, {
      fix: "Wait for it.",
    });
  try {
    const id = newRunId();
    const killed = killedAttempt(stateDir, kind, target);
    const fresh = newRecord({
      id,
      name: `${kind}-${id.slice(-6)}`,
      kind,
      project,
      target: target.id,
    });
    const record = killed ? { ...killed, owner: thisProcess() } : fresh;
    saveRecord(stateDir, record);
    await change(new Journal(recordFolder(stateDir, record)), record);
    await endRecord(stateDir, record);
    return record;
  } finally {
    unlock();
  }
}

export function killedAttempt(
  stateDir: string,
  kind: string,
  target: RunRecord,
): RunRecord | undefined {
  const [last] = listRuns(stateDir, target.project);
  const isAttempt = last?.kind === kind && last.target === target.id && !last.legacy;
  return isAttempt && last.ended === undefined ? last : undefined;
}

/** Takes every step that it can, and gives the others with the reason. Removals come first. */
export async function takeSteps(
  journal: Journal,
  steps: readonly Step[],
): Promise<Map<Step, string>> {
  const failures = new Map<Step, string>();
  const removals = steps.filter(({ next }) => !next).sort((a, b) => b.path.length - a.path.length);
  const writes = steps.filter(({ next }) => next).sort((a, b) => a.path.length - b.path.length);
  for (const step of [...removals, ...writes]) {
    try {
      if (step.next && Buffer.isBuffer(step.next.content)) await journal.versions.put(step.next);
      await writeOnHost(journal, step.tree, step.path, step);
    } catch (error) {
      // What is left in a folder is the user's, or is listed by itself.
      if (isFolderPath(step.path) && codeOf(error) === "ENOTEMPTY") continue;
      failures.set(step, describeFailure(error));
    }
  }
  return failures;
}

export function isChange({ current, next }: Step): boolean {
  return keyOf(current?.version) !== keyOf(next?.version);
}

export function stretchOf({ tree, path, current, next }: Step): Stretch[] {
  return [{ root: tree.root, path, before: current?.version, after: next?.version }];
}

export function nameIn(project: string, root: string, path: string): string {
  return shown(project, withoutSlash(`${root}/${path}`));
}
