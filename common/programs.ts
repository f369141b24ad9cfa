import { existsSync, type Stats, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Env } from "./paths.ts";

/** The file that would run under this name. */
export function findProgram(name: string, { PATH = "" }: Env): Stats | undefined {
  const path = PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find((candidate) => existsSync(candidate));
  return path ? statSync(path) : undefined;
}
