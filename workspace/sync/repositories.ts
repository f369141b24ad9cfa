import { debugLog } from "../../common/debug.ts";
import { parentOf } from "../fs/names.ts";
import { blobId, type Item } from "../fs/version.ts";
import { Authorship } from "../git/authorship.ts";
import { readBlobs } from "../git/objects.ts";
import { objectFormatOf } from "../git/read-state.ts";
import type { Git } from "../git/run.ts";
import type { SyncContext } from "./context.ts";
import { RepoCrossing } from "./repository.ts";
import type { WayIn } from "./way-in.ts";

const debug = debugLog("git");

/** The repositories in a checkout, and what they know about its files. */
export class Repositories {
  readonly #context: SyncContext;
  readonly #wayIn: WayIn;
  readonly #byFolder = new Map<string, RepoCrossing>();
  readonly #gitFolders = new Set<string>();
  /** Each repository's tracked files with their ids, and the folders above them. For one round. */
  readonly #indexes = new Map<string, Promise<Map<string, string>>>();

  constructor(context: SyncContext, wayIn: WayIn) {
    this.#context = context;
    this.#wayIn = wayIn;
    for (const folder of Object.keys(context.record.repos)) this.add(folder.slice("./".length));
  }

  /** Outer ones first. */
  all(): RepoCrossing[] {
    return [...this.#byFolder.values()].sort((a, b) => a.folder.length - b.folder.length);
  }

  add(folder: string): void {
    if (this.#byFolder.has(folder)) return;
    const { repos } = this.#context.record;
    const record = repos[`./${folder}`] ?? { base: {}, sources: [], obeyed: [], signs: false };
    repos[`./${folder}`] = record;
    const crossing = new RepoCrossing(this.#context, this.#wayIn, folder, record);
    this.#byFolder.set(folder, crossing);
    const repo = crossing.openGit()?.repo;
    if (repo) this.#gitFolders.add(repo.gitDir).add(repo.commonDir);
  }

  endRound(): void {
    this.#indexes.clear();
  }

  /**
   * Whether a folder is some repository's `.git` under another name, as beside a bare one's
   * worktrees.
   */
  isGitFolder(place: string): boolean {
    return this.#gitFolders.has(place);
  }

  /** The files and folders from which the user's git takes settings or commands. */
  obeyedPaths(): string[] {
    return this.all().flatMap(({ record }) => record.obeyed);
  }

  /** Whether git tracks this file, or anything in this folder. */
  async isTracked(path: string): Promise<boolean> {
    return (await this.#indexed(path)) !== undefined;
  }

  async isInIndex(path: string, id: string): Promise<boolean> {
    return (await this.#indexed(path)) === id;
  }

  /** Whether the commit that the user is on has this content at this path. */
  async isCommitted(path: string, item: Item): Promise<boolean> {
    const found = this.#locate(path);
    if (!found) return false;
    const [entry] = await found.git.fields(["ls-tree", "-z", "HEAD", "--", found.path], {
      accepted: [0, 128],
    });
    return entry?.split(/\s/)[2] === idIn(found.git, item);
  }

  async hasUserCommitted(path: string, item: Item): Promise<boolean> {
    const found = this.#locate(path);
    if (!found) return false;
    const authorship = new Authorship(found.git, this.#context.stateDir);
    return authorship.hasUserCommitted(found.path, idIn(found.git, item));
  }

  async isInAgentsHead(path: string): Promise<boolean> {
    const repo = this.#holderOf(path);
    if (!repo?.status) return true;
    return this.#context
      .inside()
      .ask("isInHead", { repo: repo.folder, path: path.slice(repo.folder.length) });
  }

  /** Content that any of the user's repositories has. */
  async findBlob(id: string): Promise<Buffer | undefined> {
    for (const git of this.all().flatMap((repo) => repo.openGit() ?? [])) {
      const blobs = await readBlobs(git, [id]).catch(debug.dropped(`look for ${id}`));
      if (blobs?.has(id)) return blobs.get(id);
    }
    return undefined;
  }

  #holderOf(path: string): RepoCrossing | undefined {
    for (let folder = parentOf(path); ; folder = parentOf(folder)) {
      const repo = this.#byFolder.get(folder);
      if (repo || folder === "") return repo;
    }
  }

  #locate(path: string): { git: Git; path: string } | undefined {
    const repo = this.#holderOf(path);
    const git = repo?.openGit();
    return repo && git && { git, path: path.slice(repo.folder.length) };
  }

  async #indexed(path: string): Promise<string | undefined> {
    const repo = this.#holderOf(path);
    if (!repo) return undefined;
    const index = this.#indexes.get(repo.folder) ?? readIndex(repo.openGit());
    this.#indexes.set(repo.folder, index);
    return (await index).get(path.slice(repo.folder.length));
  }
}

async function readIndex(git: Git | undefined): Promise<Map<string, string>> {
  const index = new Map<string, string>();
  const fields = await git
    ?.fields(["ls-files", "--stage", "-z"])
    .catch(debug.dropped("read the index"));
  for (const field of fields ?? []) {
    const path = field.slice(field.indexOf("\t") + 1);
    index.set(
      field.startsWith("160000") ? `${path}/` : path,
      field.slice(7, field.indexOf(" ", 7)),
    );
    for (let folder = parentOf(path); folder && !index.has(folder); folder = parentOf(folder)) {
      index.set(folder, "");
    }
  }
  return index;
}

function idIn(git: Git, { version, content }: Item): string {
  const isSha256 = objectFormatOf(git.repo) === "sha256";
  return isSha256 && Buffer.isBuffer(content) ? blobId(content, "sha256") : version.id;
}
