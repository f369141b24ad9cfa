import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { isFolderPath, isInGitFolder, withoutSlash } from "../fs/names.ts";
import { inspect, isWithin, isWithinAny, native } from "../fs/paths.ts";
import { Tree } from "../fs/tree.ts";
import { type Item, keyOf } from "../fs/version.ts";
import { followsBothWays } from "../git/decide.ts";
import { type Repo, repoAt } from "../git/layout.ts";
import { packToFile } from "../git/objects.ts";
import { objectFormatOf, readGitState } from "../git/read-state.ts";
import { Git } from "../git/run.ts";
import { compareStates, type GitState, objectsIn, objectsInChanges } from "../git/state.ts";
import { Journal } from "../history/journal.ts";
import { projectFolder } from "../state/folders.ts";
import { awayFile, copyFolder, type LegacyRecord } from "./records.ts";
import { type Files, readSnapshot, type Snapshot } from "./snapshot.ts";

const debug = debugLog("workspace");

/** What is read of a git folder. Its config and hooks never are. */
const OF_CHECKOUT =
  /^(HEAD|index|sharedindex\.\w+|(MERGE|CHERRY_PICK|REVERT|REBASE)_HEAD|MERGE_(MSG|MODE)|(rebase-(merge|apply)|sequencer)\/[^/]+)$/;
const OF_REPOSITORY = /^(packed-refs|shallow|refs\/.*[^/]|logs\/refs\/stash)$/;
const OBJECT = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.(pack|idx))$/;

/**
 * Writes to `folder` the journal that a run would have had. A snapshot does not know whose changes
 * were whose, so all that differs from it counts as the run's. For a copy, all of that is held.
 */
export async function convertLegacyRun(
  stateDir: string,
  run: LegacyRecord,
  folder: string,
): Promise<Journal> {
  if (inspect(awayFile(stateDir, run))) {
    throw new SandboxError(`The work of ${run.name} is still in its OpenShell sandbox.`, {
      fix: `Fetch it with: sandbox stop ${run.name}`,
    });
  }
  const snapshot = readSnapshot(
    join(projectFolder(stateDir, run.project), "objects"),
    run.snapshot,
  );
  const roots = run.copy?.roots ?? snapshot.roots;
  const prefix = run.copy ? copyFolder(stateDir, run) : "";
  if (run.copy && !inspect(prefix + run.project))
    throw new SandboxError(`The copy of ${run.name} is gone from ${prefix}`);
  const now = listFiles(prefix, roots, snapshot);
  const journal = new Journal(folder);
  const repos = run.repos.filter(
    ({ gitDir }) => snapshot.files.has(`${gitDir}/HEAD`) && isWithinAny(roots, gitDir),
  );
  const intact = repos.filter(({ workTree }) => run.copy || repoAt(workTree));

  for (const place of new Set([...snapshot.files.keys(), ...now.keys()])) {
    const bare = withoutSlash(place);
    const root = roots.find((one) => isWithin(one, bare));
    if (!root || (root === bare && isFolderPath(place))) continue;
    // Of a repository that is still there, only lost objects are put back as files.
    const repo = intact.find(({ commonDir, workTree }) =>
      isWithinAny([commonDir, `${workTree}/.git`], bare),
    );
    const isLostObject =
      repo && !run.copy && !now.has(place) && OBJECT.test(relative(repo.commonDir, bare));
    if (repo && !isLostObject) continue;
    const top = root === bare ? dirname(root) : root;
    const path = place.slice(top.length + 1);
    if (run.copy && isInGitFolder(path)) continue;
    const [before, after] = [await snapshot.files.get(place)?.(), await now.get(place)?.()];
    const isWithheld = isWithinAny(run.copy?.withheld ?? [], bare);
    if (keyOf(before?.version) === keyOf(after?.version) || (isWithheld && !after)) continue;
    for (const item of [before, after]) if (item) await lend(journal, item);
    const change = { root: top, path, before: before?.version, after: after?.version };
    if (!run.copy) journal.append({ type: "file", ...change });
    else if (isWithheld)
      journal.append({
        type: "held",
        ...change,
        kind: "refused",
        reason: "it is hidden or protected",
      });
    else
      journal.append({ type: "held", ...change, kind: "waiting", reason: "the run is on a copy" });
  }

  const made = [...now.keys()].filter(
    (path) => run.copy && path.endsWith("/.git/HEAD") && !snapshot.files.has(path),
  );
  const madeRepos = made
    .map(dirname)
    .map((gitDir) => ({ workTree: dirname(gitDir), gitDir, commonDir: gitDir }));
  for (const [at, repo] of [...intact, ...madeRepos].entries()) {
    await convertRepo(journal, repo, {
      snapshot,
      now,
      isCopy: run.copy !== undefined,
      name: `git-${at}`,
    });
  }
  return journal;
}

async function convertRepo(
  journal: Journal,
  repo: Repo,
  {
    snapshot,
    now,
    isCopy,
    name,
  }: { snapshot: Snapshot; now: Files; isCopy: boolean; name: string },
): Promise<void> {
  const before = await rebuildRepo(snapshot.files, repo, join(journal.folder, `${name}-before`));
  const after = await rebuildRepo(now, repo, join(journal.folder, `${name}-after`));
  if (!after) return;
  const base: GitState = before ? await readGitState(before) : {};
  const state = await readGitState(after);
  const changes = compareStates(base, state).filter(({ key }) => followsBothWays(key));
  if (changes.length === 0) return;
  if (!isCopy) return journal.append({ type: "git", repo: repo.workTree, changes });
  const pack = `${name}.pack`;
  mkdirSync(journal.versions.folder, { recursive: true });
  await packToFile(
    after,
    objectsInChanges(changes),
    objectsIn(Object.entries(base)),
    journal.versions.pathOf(pack),
  );
  journal.append({
    type: "held-git",
    repo: repo.workTree,
    base,
    inside: state,
    format: objectFormatOf(repo),
    pack,
  });
}

/**
 * A repository of our own with the refs, index and objects that `files` have, in which git is safe
 * to run.
 */
async function rebuildRepo(files: Files, repo: Repo, folder: string): Promise<Git | undefined> {
  if (!files.has(`${repo.gitDir}/HEAD`)) return undefined;
  for (const name of ["refs", "objects/info"]) mkdirSync(join(folder, name), { recursive: true });
  const sha256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
  writeFileSync(join(folder, "config"), objectFormatOf(repo) === "sha256" ? sha256 : "");
  if (inspect(`${repo.commonDir}/objects`))
    writeFileSync(join(folder, "objects/info/alternates"), `${repo.commonDir}/objects\n`);
  for (const [path, read] of files) {
    const [own, shared] = [repo.gitDir, repo.commonDir].map((top) =>
      isWithin(top, path) ? path.slice(top.length + 1) : "",
    );
    const isNeededObject = OBJECT.test(shared ?? "") && !inspect(path);
    const name = OF_CHECKOUT.test(own ?? "") ? own : shared;
    if (!name || !(OF_CHECKOUT.test(own ?? "") || OF_REPOSITORY.test(name) || isNeededObject))
      continue;
    const { version, content } = await read();
    if (version.kind !== "file") continue;
    const place = native(join(folder, name));
    mkdirSync(native(dirname(join(folder, name))), { recursive: true });
    if (Buffer.isBuffer(content)) writeFileSync(place, content);
    else copyFileSync(native(content.file), place);
  }
  return new Git({ workTree: folder, gitDir: folder, commonDir: folder });
}

/** The files that are now at the paths that a snapshot covers, below `prefix`. */
function listFiles(prefix: string, roots: readonly string[], snapshot: Snapshot): Files {
  const files: Files = new Map();
  const tree = new Tree(prefix);
  const skipped = new Set(snapshot.skipped);
  const add = (place: string): void => {
    const path = place.slice(1);
    const stat = tree.stat(path);
    if (stat) files.set(place, () => tree.read(path, stat));
  };
  const folders = roots.filter((root) => inspect(prefix + root)?.isDirectory());
  for (const root of roots) if (!folders.includes(root)) add(root);
  for (const folder of folders) {
    try {
      for (const [name, { kind }] of tree.list(`${folder.slice(1)}/`) ?? []) {
        const place = `${folder}/${withoutSlash(name)}`;
        if (skipped.has(place) || (kind === "packages" && !snapshot.files.has(`${place}/`)))
          continue;
        const isFolder = inspect(prefix + place)?.isDirectory();
        add(isFolder ? `${place}/` : place);
        if (isFolder) folders.push(place);
      }
    } catch (error) {
      debug.dropped(`list ${folder}`)(error);
      // What cannot be read must not pass for deleted.
      for (const path of snapshot.files.keys())
        if (path.startsWith(`${folder}/`)) snapshot.files.delete(path);
    }
  }
  return files;
}

/** A large file is not copied into the temporary store, only pointed at. */
async function lend({ versions }: Journal, item: Item): Promise<void> {
  if (Buffer.isBuffer(item.content)) return versions.put(item);
  mkdirSync(versions.folder, { recursive: true });
  if (!versions.has(item.version.id))
    symlinkSync(native(item.content.file), versions.pathOf(item.version.id));
}
