import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { native, shown } from "../fs/paths.ts";
import { inTemporaryFolder } from "../fs/temporary.ts";
import { isExecutable, type Version } from "../fs/version.ts";
import { followsBothWays } from "../git/decide.ts";
import { plainGit } from "../git/run.ts";
import { compareStates } from "../git/state.ts";
import { hasSecretName, withoutSecrets } from "../rules/secrets.ts";
import { type Journal, placeOf } from "./journal.ts";
import type { RunRecord } from "./records.ts";
import {
  type Stretch,
  type Summary,
  stretchesOf,
  summariseFiles,
  summariseRefs,
} from "./summary.ts";
import type { VersionStore } from "./versions.ts";
import { unappliedWork, withJournal } from "./work.ts";

export interface Review extends Summary {
  /** A unified diff, for reading. Secrets and large files are left out. */
  patch(): Promise<string>;
}

const LARGEST_PATCHED_BYTES = 2 << 20;

/** What the agent changed in a run, whether that has come out or is held. It writes no state. */
export function review(stateDir: string, run: RunRecord): Promise<Review> {
  return withJournal(stateDir, run, async (journal) => {
    const { changes, heldGit } = journal.read();
    const paths = changedPaths(stateDir, run, journal);
    const heldRefs = heldGit.map(({ repo, base, inside }) => ({
      repo,
      changes: compareStates(base, inside).filter(({ key }) => followsBothWays(key)),
    }));
    return {
      files: summariseFiles(journal.versions, run.project, paths),
      refs: summariseRefs(run.project, [
        ...changes.filter((line) => line.type === "git"),
        ...heldRefs,
      ]),
      patch: () =>
        withJournal(stateDir, run, ({ versions }) => patchOf(versions, run.project, paths)),
    };
  });
}

function changedPaths(stateDir: string, run: RunRecord, journal: Journal): Stretch[][] {
  const work = journal.read();
  const byPlace = stretchesOf(work.changes);
  const unapplied = new Set(unappliedWork(stateDir, run, work).held);
  for (const line of work.held) {
    // All of a copy waits, so only what will not simply be applied is marked.
    const isMarked = unapplied.has(line) && !(run.copy && line.kind === "waiting");
    const stretch = {
      ...line,
      calls: line.call ? [line.call] : [],
      held: isMarked ? line.reason : undefined,
    };
    byPlace.set(placeOf(line), [...(byPlace.get(placeOf(line)) ?? []), stretch]);
  }
  return [...byPlace.values()];
}

/** Where the user's edits came between the agent's, a file has one patch for each stretch. */
async function patchOf(store: VersionStore, project: string, paths: Stretch[][]): Promise<string> {
  let patch = "";
  for (let at = 0; paths.some((stretches) => stretches[at]); at++) {
    const stretches = paths.flatMap((all) => all[at] ?? []);
    patch += await inTemporaryFolder(async (folder) => {
      for (const side of ["a", "b"]) mkdirSync(join(folder, side));
      for (const stretch of stretches)
        writeSides(store, folder, shown(project, placeOf(stretch)), stretch);
      const options = [
        "--no-index",
        "--no-prefix",
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
      ];
      const args = ["-c", "core.quotePath=false", "diff", ...options, "a", "b"];
      return plainGit(args, folder, { accepted: [0, 1], env: { GIT_DIR: "/dev/null" } });
    });
  }
  return patch;
}

function writeSides(store: VersionStore, folder: string, name: string, stretch: Stretch): void {
  const { path, before, after } = stretch;
  if (path.endsWith("/") || hasSecretName(path)) return;
  const textOf = ({ kind, id, size }: Version): Buffer | undefined => {
    const bytes = size <= LARGEST_PATCHED_BYTES ? store.read(id) : undefined;
    if (!bytes) return undefined;
    return kind === "link" ? Buffer.from(`symlink to ${bytes}\n`) : withoutSecrets(path, bytes);
  };
  const sides = Object.entries({ a: before, b: after }).flatMap(([side, version]) =>
    version ? [{ side, version, text: textOf(version) }] : [],
  );
  if (sides.some(({ text }) => !text)) return;
  for (const { side, version, text = "" } of sides) {
    const file = join(folder, side, name);
    const mode = version.kind === "file" && isExecutable(version) ? 0o700 : 0o600;
    mkdirSync(native(dirname(file)), { recursive: true });
    writeFileSync(native(file), text, { mode });
  }
}
