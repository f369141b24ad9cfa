import type { Command } from "commander";

const SUBCOMMANDS = {
  build: () => import("../image/build.ts"),
  verify: () => import("../image/verify.ts"),
  list: () => import("../image/list.ts"),
  render: () => import("../image/render.ts"),
  push: () => import("../image/push.ts"),
  rm: () => import("../image/rm.ts"),
  prune: () => import("../image/prune.ts"),
};

/** Loads only the subcommand that `words` starts with, or all of them for the help. */
export async function define(command: Command, [wanted = ""]: string[] = []): Promise<void> {
  for (const [name, load] of Object.entries(SUBCOMMANDS)) {
    if (name === wanted || !Object.hasOwn(SUBCOMMANDS, wanted))
      (await load()).define(command.command(name));
  }
}
