import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine } from "../../common/text.ts";

export interface TarStream {
  bytes: Readable;
  /** Settles once `bytes` has been read. */
  packed: Promise<void>;
}

/** A tar archive of what is in the folders `parts` of `top`. They themselves are left out: inside, they may be root's. */
export function pack(
  env: Env,
  top: string,
  parts: readonly string[],
  except: readonly string[] = [],
): TarStream {
  const names = parts.flatMap((part) =>
    readdirSync(`${top}/${part}`, "latin1").map((name) => `${part}/${name}\0`),
  );
  const args = [
    "-cf",
    "-",
    ...except.map((name) => `--exclude=./${name}`),
    "-C",
    top,
    "--null",
    "-T",
    "-",
  ];
  // Without the variable, macOS adds a `._` file beside each that has attributes.
  const tar = spawn("tar", args, { env: { PATH: env.PATH, COPYFILE_DISABLE: "1" } });
  tar.stdin.on("error", () => {}).end(names.join(""), "latin1");
  const packed = Promise.all([text(tar.stderr), once(tar, "close")]).then(([said, [status]]) => {
    // With GNU tar, 1 says that a file changed as it was read, as one in a home that another run shares can.
    const tolerated = process.platform === "linux" ? [0, 1] : [0];
    if (!tolerated.includes(status)) throw new SandboxError(`Cannot pack ${top}: ${oneLine(said)}`);
  });
  // A child's output that has no reader when it exits is dropped.
  return { bytes: tar.stdout.pipe(new PassThrough()), packed };
}
