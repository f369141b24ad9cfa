import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine } from "../../common/text.ts";

const debug = debugLog("openshell");

export interface TarStream {
  bytes: Readable;
  /** Settles once `bytes` has been read. */
  packed: Promise<void>;
}

/**
 * Packs what is in the `folders` of `top`, less the paths in `except`. The folders themselves are
 * left out, because inside they may be root's.
 */
export function packWithTar(
  env: Env,
  top: string,
  folders: readonly string[],
  except: readonly string[] = [],
): TarStream {
  // Name every entry, because macOS's tar applies an `--exclude` at any depth.
  const skipped = new Set(except.map((path) => asLatin1(`./${path}`)));
  const paths = folders.flatMap((folder) => [...walk(asLatin1(top), asLatin1(folder), skipped)]);
  const args = ["-cf", "-", "-C", top, "--no-recursion", "--null", "-T", "-"];
  // Without the variable, macOS adds a `._` file beside each file that has attributes.
  const tar = spawn("tar", args, { env: { PATH: env.PATH, COPYFILE_DISABLE: "1" } });
  tar.stdin.on("error", debug.dropped("give tar its names"));
  tar.stdin.end(paths.map((path) => `${path}\0`).join(""), "latin1");

  async function waitForTar(): Promise<void> {
    const [stderr, [status]] = await Promise.all([text(tar.stderr), once(tar, "close")]);
    // GNU tar's 1 says that a file changed as it was read, as it can in a home that runs share.
    const onlyChanged = status === 1 && process.platform === "linux";
    if (status === 0 || onlyChanged) return;
    throw new SandboxError(`Cannot pack ${top}: ${oneLine(stderr)}`);
  }
  // Pipe at once, because Node drops the unread output of a child that exits.
  return { bytes: tar.stdout.pipe(new PassThrough()), packed: waitForTar() };
}

/** Lists all below `folder`, parents first. It follows no link. */
function* walk(top: string, folder: string, skipped: Set<string>): Generator<string> {
  const location = Buffer.from(`${top}/${folder}`, "latin1");
  for (const entry of readdirSync(location, { encoding: "latin1", withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (skipped.has(path)) continue;
    yield path;
    if (entry.isDirectory()) yield* walk(top, path, skipped);
  }
}

/** A path as a string of its bytes, so that names that are not UTF-8 can be joined to it. */
function asLatin1(path: string): string {
  return Buffer.from(path).toString("latin1");
}
