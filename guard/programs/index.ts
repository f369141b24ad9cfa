import { once } from "../../common/once.ts";
import { BUILTINS } from "./builtins.ts";
import { DATABASES } from "./databases.ts";
import { FILE_TOOLS } from "./files.ts";
import { FINDERS } from "./find.ts";
import { GIT } from "./git.ts";
import { INTERPRETERS } from "./interpreters.ts";
import { NETWORK } from "./network.ts";
import { PERMISSIONS } from "./permissions.ts";
import { PROCESSES } from "./processes.ts";
import type { ProgramModel } from "./program.ts";
import { READERS } from "./readers.ts";
import { REMOTES } from "./remotes.ts";
import { unknownProgram } from "./unknown.ts";
import { WRAPPERS } from "./wrappers.ts";

const byName = once(() => {
  const tables = [
    BUILTINS,
    DATABASES,
    FILE_TOOLS,
    FINDERS,
    GIT,
    INTERPRETERS,
    NETWORK,
    PERMISSIONS,
    PROCESSES,
    READERS,
    REMOTES,
    WRAPPERS,
  ];
  const entries = tables.flatMap((table) => Object.entries(table));
  return new Map(
    entries.flatMap(([names, program]) => names.split(" ").map((name) => [name, program] as const)),
  );
});

/** The model of a program. `python3.12` has that of `python`. */
export function findProgramModel(name: string): ProgramModel {
  const exact = byName().get(name);
  if (exact) return exact;
  const withoutVersion = name.replace(/(?<=[a-z])[\d.]{1,8}$/, "");
  return byName().get(withoutVersion) ?? unknownProgram;
}
