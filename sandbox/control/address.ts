import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";

/** macOS has the lowest limit on the path of a socket. */
const MAX_PATH_BYTES = 103;

export function socketOf(folder: string): string {
  return join(folder, "control.sock");
}

/** Lends `use` a path to the socket in `folder` that is short enough to bind or connect to. */
export async function withAddress<Result>(
  folder: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  if (Buffer.byteLength(socketOf(folder)) <= MAX_PATH_BYTES) return use(socketOf(folder));
  const shortcut = mkdtempSync("/tmp/sandbox-");
  try {
    symlinkSync(folder, join(shortcut, "to"));
    return await use(socketOf(join(shortcut, "to")));
  } finally {
    rmSync(shortcut, { recursive: true, force: true });
  }
}
