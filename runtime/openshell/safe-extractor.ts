import * as fs from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract, type Header } from "tar-stream";
import { oneLine } from "../../common/text.ts";

/** `./a/b`, with no empty, `.` or `..` part. */
const BELOW_TOP = /^\.(\/(?!\.\.?(\/|$))[^/]+)+$/;

/**
 * Writes a sandbox's changes to a local folder. The sandbox is untrusted, so nothing is written
 * outside the folder, or through a link. Paths are as in a `FileListing`.
 */
export class SafeExtractor {
  readonly #top: Buffer;
  /** The modes that folders get at the end. Until then they are open to us. */
  readonly #modes = new Map<string, number>();

  constructor(top: string) {
    this.#top = Buffer.from(top);
  }

  /** Writes the entries of a tar archive that has parents first, and returns their paths. */
  async unpack(archive: Readable): Promise<Set<string>> {
    const arrived = new Set<string>();
    const { uid, gid } = fs.statSync(this.#top);
    const entries = extract({ filenameEncoding: "latin1" } as object);
    archive.on("error", (error) => entries.destroy(error)).pipe(entries);
    for await (const entry of entries) {
      const path = entry.header.name.replace(/\/$/, "");
      await this.#write(path, entry.header, entry);
      arrived.add(path);
      // Root may be working for another user, whose later runs must be able to write here.
      if (process.getuid?.() === 0) fs.lchownSync(this.#locate(path), uid, gid);
      entry.resume();
    }
    return arrived;
  }

  remove(path: string): void {
    if (this.#canWrite(path)) erase(this.#locate(path));
  }

  /** Gives the folders their final modes. */
  finish(): void {
    for (const [path, mode] of this.#modes) {
      if (this.#open(path)) fs.chmodSync(this.#locate(path), mode | 0o500);
    }
  }

  async #write(path: string, header: Header, content: AsyncIterable<unknown>): Promise<void> {
    const { name, type, mode = 0o644, linkname } = header;
    const isKnownType = type === "file" || type === "directory" || type === "symlink";
    if (!isKnownType || !this.#canWrite(path)) {
      throw new Error(`The sandbox sent "${oneLine(name)}".`);
    }
    const file = this.#locate(path);
    if (type === "directory") {
      if (!this.#open(path)) {
        erase(file);
        fs.mkdirSync(file, 0o700);
      }
      this.#modes.set(path, mode & 0o3777);
      return;
    }
    erase(file);
    if (type === "symlink") {
      fs.symlinkSync(Buffer.from(linkname ?? "", "latin1"), file);
      return;
    }
    await pipeline(content, fs.createWriteStream(file, { flags: "wx", mode: 0o600 }));
    fs.chmodSync(file, mode & 0o777);
  }

  #canWrite(path: string): boolean {
    return BELOW_TOP.test(path) && this.#open(dirname(path));
  }

  /** Whether `path` is a real folder, reached through real folders. It is made writable. */
  #open(path: string): boolean {
    if (path !== "." && !this.#open(dirname(path))) return false;
    const found = fs.lstatSync(this.#locate(path), { throwIfNoEntry: false });
    if (!found?.isDirectory()) return false;
    if (!this.#modes.has(path) && (found.mode & 0o700) !== 0o700) {
      this.#modes.set(path, found.mode & 0o3777);
      fs.chmodSync(this.#locate(path), 0o700);
    }
    return true;
  }

  #locate(path: string): Buffer {
    return Buffer.concat([this.#top, Buffer.from(path.slice(1), "latin1")]);
  }
}

function erase(file: Buffer): void {
  const found = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isDirectory()) {
    fs.unlinkSync(file);
    return;
  }
  fs.chmodSync(file, 0o700);
  for (const name of fs.readdirSync(file, "buffer")) {
    erase(Buffer.concat([file, Buffer.from("/"), name]));
  }
  fs.rmdirSync(file);
}
