import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inspect, peek } from "../fs/paths.ts";
import { formatConfig, type Setting } from "../git/config.ts";
import { type Repo, repoAt } from "../git/layout.ts";
import { listLfsObjects } from "../git/lfs.ts";
import { addTrustedPack, packToFile, presentObjects } from "../git/objects.ts";
import {
  fingerprintOf,
  objectFormatOf,
  readGitState,
  readOperation,
  stateFolders,
} from "../git/read-state.ts";
import { Git, joinInput } from "../git/run.ts";
import { type GitChange, type GitState, subjectOf } from "../git/state.ts";
import { writeGitState } from "../git/write-state.ts";
import { namesIn, removeFolder } from "../state/folders.ts";
import type { FileService } from "./file-service.ts";
import { type Arguments, BATCH_BYTES, type RepoStatus } from "./protocol.ts";

/** This file in a git folder shows that the repository is the one that we set up. */
const MARKER = "sandbox-checkout";

/**
 * Reads and writes the checkout's repositories for the host. The user's objects are in a history
 * folder, which all checkouts of one repository share. Each keeps its own new objects.
 */
export class GitService {
  readonly #files: FileService;
  readonly #history: string;

  constructor(files: FileService, history: string) {
    this.#files = files;
    this.#history = history;
  }

  hasHistory(): boolean {
    return namesIn(this.#history).length > 0;
  }

  status(folder: string): RepoStatus | null {
    const repo = this.#find(folder);
    if (!repo) return null;
    const folders = stateFolders(repo);
    for (const place of folders) if (inspect(place)) this.#files.watcher.addTrigger(place);
    return {
      fingerprint: fingerprintOf(folders),
      operation: readOperation(repo),
      isKnown: inspect(join(repo.gitDir, MARKER)) !== undefined,
      format: objectFormatOf(repo),
    };
  }

  /** Removes the locks of a git that was ended with an earlier sandbox. */
  removeLocks(folder: string): void {
    const repo = this.#find(folder);
    for (const place of repo ? stateFolders(repo) : []) {
      const locks = namesIn(place).filter((name) => name.endsWith(".lock"));
      for (const name of locks) rmSync(join(place, name), { force: true });
    }
  }

  prepare({ repo: folder, format }: Arguments<"prepareGit">): void {
    this.#files.tree.ensureFolder(folder);
    if (!this.#find(folder)) createRepository(this.#files.tree.locate(`${folder}.git`), format);
    const { gitDir } = this.#open(folder).repo;
    const objects = join(this.#history, format);
    const alternates = join(gitDir, "objects/info/alternates");
    for (const path of [join(objects, "pack"), dirname(alternates)])
      mkdirSync(path, { recursive: true });
    if (!peek(alternates)?.includes(objects)) appendFileSync(alternates, `${objects}\n`);
    if (inspect(join(gitDir, MARKER))) return;
    appendFileSync(join(gitDir, "config"), formatConfig([["lfs.storage", `${this.#history}/lfs`]]));
    writeFileSync(join(gitDir, MARKER), "");
  }

  remove({ repo }: Arguments<"removeGit">): void {
    removeFolder(this.#files.tree.locate(`${repo}.git`));
  }

  async read({ repo, isKnown }: Arguments<"readGit">): Promise<GitState> {
    const git = this.#open(repo);
    const shallow = peek(join(git.repo.gitDir, "shallow"));
    const state = await readGitState(git);
    if (isKnown && !inspect(join(git.repo.gitDir, MARKER)))
      throw new Error("it was replaced meanwhile");
    return { ...state, ...(shallow && { "file:shallow": shallow }) };
  }

  async write({
    repo,
    current,
    changes,
    skipped,
    unskipped,
  }: Arguments<"writeGit">): Promise<void> {
    const git = this.#open(repo);
    const { gitDir } = git.repo;
    for (const change of changes) writeGitFile(gitDir, change);
    // A new repository gets all its settings in one write, and not by two commands for each.
    const isNew =
      !inspect(join(gitDir, "index")) && !peek(join(gitDir, "config"))?.includes("excludesfile");
    if (isNew) appendFileSync(join(gitDir, "config"), formatConfig(changes.flatMap(settingsIn)));
    const rest = changes.filter(({ key }) => !isNew || !key.startsWith("config:"));
    await writeGitState(git, current, rest, "sandbox: from the host");

    await markInIndex(git, unskipped, "--no-skip-worktree");
    await markInIndex(git, skipped, "--skip-worktree");
  }

  findObjects({ repo, ids }: Arguments<"findObjects">): Promise<string[]> {
    const git = this.#open(repo);
    return presentObjects(git, ids, this.#historyEnv(git.repo));
  }

  async addPack({ repo, name }: Arguments<"addPack">): Promise<void> {
    const git = this.#open(repo);
    const file = join(this.#history, name);
    await addTrustedPack(git, file, this.#historyEnv(git.repo)).finally(() => rmSync(file));
  }

  makePack({ repo, name, wanted, known }: Arguments<"makePack">): Promise<void> {
    return packToFile(this.#open(repo), wanted, known, join(this.#history, name));
  }

  async isInHead({ repo, path }: Arguments<"isInHead">): Promise<boolean> {
    const listed = await this.#open(repo).run(["ls-tree", "HEAD", "--", path], {
      accepted: [0, 128],
    });
    return listed.length > 0;
  }

  putHistory({ name, as }: Arguments<"putHistory">, body: Buffer): void {
    const file = join(this.#history, name);
    try {
      appendFileSync(file, body);
    } catch (error) {
      rmSync(file, { force: true });
      throw error;
    }
    if (as === undefined) return;
    mkdirSync(dirname(join(this.#history, as)), { recursive: true });
    renameSync(file, join(this.#history, as));
  }

  async getHistory(
    args: Arguments<"getHistory">,
    _: Buffer,
    reply: { body: Buffer },
  ): Promise<void> {
    const path = join(this.#history, args.name);
    const file = await open(path);
    const part = Buffer.allocUnsafe(BATCH_BYTES);
    const { bytesRead } = await file
      .read(part, 0, part.length, args.offset)
      .finally(() => file.close());
    reply.body = part.subarray(0, bytesRead);
    if (bytesRead === 0 && args.removeAtEnd) rmSync(path);
  }

  listLfs(): string[] {
    return listLfsObjects(this.#history);
  }

  /** A worktree that the agent added is no repository of its own: its branch is in the main one. */
  #find(folder: string): Repo | undefined {
    const { tree } = this.#files;
    const repo = tree.hasFolder(folder) ? repoAt(tree.locate(folder)) : undefined;
    return repo?.gitDir === repo?.commonDir ? repo : undefined;
  }

  #open(folder: string): Git {
    const repo = this.#find(folder);
    if (!repo) throw new Error(`${folder}.git is gone`);
    return new Git(repo);
  }

  #historyEnv(repo: Repo): Record<string, string> {
    return { GIT_OBJECT_DIRECTORY: join(this.#history, objectFormatOf(repo)) };
  }
}

/** `HEAD` comes last, since it is what makes the folder a repository. */
function createRepository(gitDir: string, format: string): void {
  for (const name of ["objects/pack", "refs/heads", "refs/tags", "hooks", "info"]) {
    mkdirSync(join(gitDir, name), { recursive: true });
  }
  const settings: Setting[] = [["core.repositoryformatversion", format === "sha1" ? "0" : "1"]];
  if (format !== "sha1") settings.push(["extensions.objectformat", format]);
  writeFileSync(join(gitDir, "config"), formatConfig(settings));
  writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
}

async function markInIndex(git: Git, paths: readonly string[], mark: string): Promise<void> {
  if (paths.length === 0) return;
  const wanted = new Set(paths);
  const tracked = (await git.fields(["ls-files", "-z"])).filter((path) => wanted.has(path));
  if (tracked.length === 0) return;
  // Git refuses a path that has a conflict, and exits with 128.
  const options = { input: joinInput(tracked, "\0"), accepted: [0, 128] };
  await git.run(["update-index", mark, "-z", "--stdin"], options);
}

function writeGitFile(gitDir: string, { key, to }: GitChange): void {
  const name = subjectOf("file", key);
  if (name === undefined) return;
  const path = join(gitDir, name);
  rmSync(path, { force: true });
  if (to === undefined) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, to, { encoding: "latin1", mode: name.startsWith("hooks/") ? 0o755 : 0o644 });
}

function settingsIn({ key, to }: GitChange): Setting[] {
  const name = subjectOf("config", key);
  if (name === undefined || to === undefined) return [];
  return to.split("\0").map((value) => [name, value]);
}
