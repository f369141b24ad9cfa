import { appendFileSync, closeSync, futimesSync, openSync, rmSync, writeFileSync } from "node:fs";
import { codeOf, messageOf } from "../../common/errors.ts";
import { isFolderPath, parentOf } from "../fs/names.ts";
import { grant, native, readNames } from "../fs/paths.ts";
import { replace } from "../fs/replace.ts";
import { ChangedMeanwhile, Tree } from "../fs/tree.ts";
import type { Item } from "../fs/version.ts";
import { Watcher } from "../fs/watcher.ts";
import { removeFolder } from "../state/folders.ts";
import type { Arguments, Failure, Result, WriteRequest } from "./protocol.ts";

/** Lists, reads and writes the checkout's files for the host. It decides and remembers nothing. */
export class FileService {
  readonly tree: Tree;
  readonly watcher: Watcher;
  /** From then on, what the agent has made unreadable is opened up, so that it can come out. */
  isRunOver = false;

  constructor(root: string, onChange: () => void) {
    this.tree = new Tree(root);
    this.watcher = new Watcher(this.tree, onChange);
  }

  open({ digests, mountPoints }: Arguments<"open">): { isEmpty: boolean; arch: string } {
    for (const [folder, digest] of digests) {
      this.watcher.add(folder);
      if (this.tree.digest(folder) !== digest) this.watcher.mark(folder);
    }
    return { isEmpty: this.#isEmpty("", mountPoints), arch: process.arch };
  }

  watch({ folders }: Arguments<"watch">): void {
    for (const folder of folders) this.watcher.add(folder);
  }

  async poll(): Promise<{ folders: string[]; isPolling: boolean }> {
    return { folders: await this.watcher.take(), isPolling: this.watcher.isPolling };
  }

  list({ folders }: Arguments<"list">): Result<"list"> {
    return folders.map((folder) => {
      try {
        if (this.isRunOver) grant(this.tree.locate(folder), 0o500);
        this.watcher.add(folder);
        const listing = this.tree.list(folder);
        if (!listing) this.watcher.remove(folder);
        return listing ? [...listing] : null;
      } catch (error) {
        return failureOf(error);
      }
    });
  }

  read({ items }: Arguments<"read">, _: Buffer, reply: { body: Buffer }): Result<"read"> {
    const parts: Buffer[] = [];
    const results = items.map(({ path, stat, offset, length }) => {
      try {
        if (this.isRunOver) grant(this.tree.locate(path), 0o400);
        parts.push(this.tree.readBytes(path, stat, offset, length));
        return null;
      } catch (error) {
        return failureOf(error);
      }
    });
    reply.body = Buffer.concat(parts);
    return results;
  }

  async write({ items, isFilling }: Arguments<"write">, body: Buffer): Promise<Result<"write">> {
    const results: Result<"write"> = [];
    const madeFolders = new Set<string>();
    let offset = 0;
    for (const request of items) {
      const { path, version, expected, isUploaded } = request;
      const bytes = body.subarray(offset, offset + (isUploaded ? 0 : (version?.size ?? 0)));
      offset += bytes.length;
      const content = isUploaded ? { file: this.tree.temporaryFor(path, "new") } : bytes;
      try {
        if (isFilling && version?.kind === "file" && !expected && !isUploaded) {
          if (!madeFolders.has(parentOf(path))) this.tree.ensureFolder(parentOf(path));
          madeFolders.add(parentOf(path));
          results.push(this.#create(path, { version, content }, bytes));
        } else results.push(await this.#replace(request, version && { version, content }));
      } catch (error) {
        results.push(failureOf(error));
      }
    }
    return results;
  }

  upload({ path, isFirst }: Arguments<"upload">, body: Buffer): void {
    const draft = native(this.tree.temporaryFor(path, "new"));
    try {
      if (isFirst) this.tree.ensureFolder(parentOf(path));
      if (isFirst) writeFileSync(draft, body);
      else appendFileSync(draft, body);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  /** Whether a folder holds nothing but what the engine makes for mounts. */
  #isEmpty(folder: string, mountPoints: readonly string[]): boolean {
    return readNames(this.tree.locate(folder)).every((name) => {
      const path = folder + name;
      const leadsToOne = mountPoints.some((point) => point.startsWith(`${path}/`));
      return mountPoints.includes(path) || (leadsToOne && this.#isEmpty(`${path}/`, mountPoints));
    });
  }

  async #replace({ path, expected }: WriteRequest, next: Item | undefined): Promise<string> {
    grant(this.tree.locate(parentOf(path)), 0o700);
    if (isFolderPath(path) && !next) {
      // What a tool can make again does not keep alive a folder that the user has removed.
      const left = [...(this.tree.list(path) ?? [])];
      if (left.every(([, { kind }]) => kind === "packages")) {
        for (const [name] of left) removeFolder(this.tree.locate(path + name));
      }
    }
    return replace(this.tree, path, expected, next);
  }

  /** Writes a new file in a third of the steps, while nobody is there to see half of it. */
  #create(path: string, { version }: Item, bytes: Buffer): string {
    const place = native(this.tree.locate(path));
    const file = openSync(place, "wx", version.mode);
    try {
      writeFileSync(file, bytes);
      futimesSync(file, Date.now() / 1000, version.mtime / 1000);
    } catch (error) {
      rmSync(place, { force: true });
      throw error;
    } finally {
      closeSync(file);
    }
    return this.tree.stampAfterWrite(path, version.size, version.mtime);
  }
}

function failureOf(error: unknown): Failure {
  const hasChanged = error instanceof ChangedMeanwhile || codeOf(error) === "EEXIST";
  return { error: messageOf(error), hasChanged };
}
