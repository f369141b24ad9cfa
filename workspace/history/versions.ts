import { randomUUID } from "node:crypto";
import {
  constants,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { publish } from "../../common/files.ts";
import { inspect, native } from "../fs/paths.ts";
import {
  blobId,
  blobIdOfFile,
  type Item,
  NO_BYTES,
  SMALL_BYTES,
  type Version,
} from "../fs/version.ts";

const debug = debugLog("workspace");

/** File contents by id, one file each. */
export class VersionStore {
  readonly folder: string;
  #isMade = false;

  constructor(folder: string) {
    this.folder = folder;
  }

  pathOf(id: string): string {
    return join(this.folder, id);
  }

  has(id: string): boolean {
    return inspect(this.pathOf(id)) !== undefined;
  }

  /** A free name in the store, for content whose id is not known yet. */
  newDraft(): string {
    this.#make();
    return join(this.folder, `${randomUUID()}.tmp`);
  }

  /**
   * Stores an item. With `isLeaving`, its file is about to lose its name in the project, so a large
   * one is kept by a second name where that works. That takes no time and no room.
   */
  async put({ version, content }: Item, isLeaving = false): Promise<void> {
    if (version.kind === "folder" || this.has(version.id)) return;
    this.#make();
    const path = this.pathOf(version.id);
    if (Buffer.isBuffer(content)) {
      publish(path, (draft) => writeFileSync(draft, content, { mode: 0o600 }));
      return;
    }
    if (isLeaving && inspect(content.file)?.nlink === 1 && tryLink(content.file, path)) return;
    const draft = this.newDraft();
    try {
      await copyFile(native(content.file), draft, constants.COPYFILE_FICLONE);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** Small content, or `undefined` if it is missing or damaged. */
  read(id: string): Buffer | undefined {
    const stats = inspect(this.pathOf(id));
    if (!stats?.isFile() || stats.size > SMALL_BYTES) return undefined;
    const bytes = readFileSync(this.pathOf(id));
    return blobId(bytes) === id ? bytes : undefined;
  }

  /** A version with its content. Throws if that is missing or damaged. */
  async get(version: Version): Promise<Item> {
    const { kind, id, size } = version;
    if (kind === "folder") return { version, content: NO_BYTES };
    const file = this.pathOf(id);
    const bytes = size <= SMALL_BYTES ? this.read(id) : undefined;
    if (bytes) return { version, content: bytes };
    if (size > SMALL_BYTES && this.has(id) && (await blobIdOfFile(file, size)) === id) {
      return { version, content: { file } };
    }
    throw new SandboxError(`its stored version is missing or damaged: ${file}`);
  }

  remove(id: string): void {
    rmSync(this.pathOf(id), { force: true });
  }

  #make(): void {
    if (!this.#isMade) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.#isMade = true;
  }
}

function tryLink(from: string, to: string): boolean {
  try {
    linkSync(native(from), to);
    return true;
  } catch (error) {
    debug.dropped(`link ${from}`)(error);
    return false;
  }
}
