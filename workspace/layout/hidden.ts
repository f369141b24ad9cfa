import { basename, join } from "node:path";
import * as z from "zod";
import { readState, writeState } from "../../common/files.ts";
import { inspect, isWithinAny, realPath } from "../fs/paths.ts";
import { scan } from "../fs/scan.ts";
import { projectFolder } from "../state/folders.ts";
import type { Lease } from "../state/lease.ts";
import { wasCleaned } from "./secrets.ts";

const rememberedSchema = z.object({
  version: z.literal(1),
  inodes: z.record(z.string(), z.number()),
});

/** The new places of hidden files, by their old. An agent cannot read one, but it can move the folder around it. */
export function findMoved({ writable, hidden }: Lease): Map<string, string> {
  const missing = Object.entries(hidden).filter(
    (one) => isWithinAny(writable, one[0]) && !isInPlace(one),
  );
  const moved = new Map<string, string>();
  if (missing.length === 0) return moved;
  for (const [folder, { names }] of scan(writable, { skip: () => false, unlock: true }).tree) {
    for (const [path, inode] of missing) {
      const place = join(folder, basename(path));
      if (names.includes(basename(path)) && isInPlace([place, inode])) moved.set(path, place);
    }
  }
  return moved;
}

/** Notes where each hidden file is after a run. The next walk may not look there, as in `node_modules`. */
export function rememberHidden(
  stateDir: string,
  { project, writable, hidden }: Lease,
  moved: ReadonlyMap<string, string>,
): void {
  const own = Object.entries(hidden)
    .filter(([path]) => isWithinAny(writable, path))
    .map(([path, inode]): [string, number] => [moved.get(path) ?? path, inode]);
  if (own.length === 0) return;
  const inodes = { ...stillThere(stateDir, project), ...Object.fromEntries(own.filter(isInPlace)) };
  writeState(fileFor(stateDir, project), { version: 1, inodes });
}

/** What earlier runs hid. */
export function hiddenBefore(stateDir: string, project: string): string[] {
  return Object.keys(stillThere(stateDir, project)).filter((path) => !wasCleaned(path));
}

function stillThere(stateDir: string, project: string): Record<string, number> {
  const inodes = readState(fileFor(stateDir, project), rememberedSchema)?.inodes ?? {};
  return Object.fromEntries(Object.entries(inodes).filter(isInPlace));
}

function isInPlace([path, inode]: [string, number]): boolean {
  return inspect(path)?.ino === inode && realPath(path) === path;
}

function fileFor(stateDir: string, project: string): string {
  return join(projectFolder(stateDir, project), "hidden.json");
}
