import { createHash } from "node:crypto";
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  createReadStream,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { SandboxError } from "../../common/errors.ts";
import { publish } from "../../common/files.ts";
import { inspect, native } from "../fs/paths.ts";

const CACHE_BYTES = 64 << 20;

/** Content by its id, which is its SHA-256 and its size. A store that is not `lasting` writes nothing to disk. */
export class Store {
  readonly folder: string;
  readonly lasting: boolean;
  /** Ids that this process added. */
  readonly added = new Set<string>();
  readonly #held = new Map<string, Buffer>();
  readonly #borrowed = new Map<string, string>();
  readonly #cache = new Map<string, Buffer>();
  #cached = 0;

  constructor(projectFolder: string, lasting: boolean) {
    this.folder = join(projectFolder, "objects");
    this.lasting = lasting;
    if (lasting) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  get addedBytes(): number {
    return [...this.added].reduce((sum, id) => sum + sizeOf(id), 0);
  }

  /** Waits until all that was added is on the disk. */
  flush(): void {
    for (const path of [...Array.from(this.added, (id) => this.#pathOf(id)), this.folder]) {
      const file = openSync(path, "r");
      fsyncSync(file);
      closeSync(file);
    }
  }

  has(id: string): boolean {
    return inspect(`${this.folder}/${id}`)?.size === sizeOf(id);
  }

  put(bytes: Buffer): string {
    const id = idOf(bytes);
    if (this.lasting)
      publish(this.#pathOf(id), (draft) => writeFileSync(draft, bytes, { mode: 0o600 }));
    else if (!this.has(id)) this.#held.set(id, bytes);
    this.added.add(id);
    return id;
  }

  /** Adds a large file. Where the file system can clone, this takes no space. */
  async putFile(path: string): Promise<string> {
    if (!this.lasting) {
      const id = await idOfFile(path);
      this.#borrowed.set(id, path);
      return id;
    }
    const draft = join(this.folder, `${process.pid}.tmp`);
    try {
      await copyFile(native(path), draft, constants.COPYFILE_FICLONE);
      chmodSync(draft, 0o600);
      const id = await idOfFile(draft);
      renameSync(draft, this.#pathOf(id));
      this.added.add(id);
      return id;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  read(id: string): Buffer {
    const known = this.#held.get(id) ?? this.#cache.get(id);
    if (known) return known;
    const path = this.#pathOf(id);
    const bytes = inspect(path) && readFileSync(native(path));
    if (!bytes || idOf(bytes) !== id) throw this.#damaged(id);
    this.#cached += bytes.length;
    if (this.#cached > CACHE_BYTES) {
      this.#cache.clear();
      this.#cached = bytes.length;
    }
    this.#cache.set(id, bytes);
    return bytes;
  }

  /** Throws unless a large file is whole. */
  async check(id: string): Promise<void> {
    if (!inspect(this.#pathOf(id)) || (await idOfFile(this.#pathOf(id))) !== id)
      throw this.#damaged(id);
  }

  copyOut(id: string, to: string): void {
    copyFileSync(
      native(this.#pathOf(id)),
      native(to),
      constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL,
    );
  }

  #pathOf(id: string): string {
    return this.#borrowed.get(id) ?? `${this.folder}/${id}`;
  }

  /** The bad file is moved away, so that no later snapshot builds on it. */
  #damaged(id: string): SandboxError {
    if (this.#borrowed.has(id))
      return new SandboxError(`${this.#pathOf(id)} changed while it was read.`);
    const path = this.#pathOf(id);
    if (inspect(path)) renameSync(path, `${path}.damaged`);
    return new SandboxError(
      `The snapshot is damaged: ${path} is missing or altered. Nothing was changed.`,
      {
        fix: "The next run takes a whole snapshot again.",
      },
    );
  }
}

export function sizeOf(id: string): number {
  return Number(id.slice(65));
}

function idOf(bytes: Buffer): string {
  return `${createHash("sha256").update(bytes).digest("hex")}-${bytes.length}`;
}

async function idOfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  const stream = createReadStream(native(path), { highWaterMark: 1 << 20 });
  for await (const chunk of stream) hash.update(chunk);
  return `${hash.digest("hex")}-${stream.bytesRead}`;
}
