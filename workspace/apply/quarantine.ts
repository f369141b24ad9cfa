import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { peek } from "../fs/paths.ts";
import type { Repo } from "../git/layout.ts";
import { type Git, openGit } from "../git/run.ts";
import type { Change } from "../snapshot/compare.ts";
import { contentOf } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";

/** A repository of our own that holds the agent's new objects beside the project's, and none of its config. */
export interface Quarantine {
  git: Git;
  /** Moves what `tips` need into the project, where git checks each object. */
  admit(tips: readonly string[]): Promise<void>;
}

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.(pack|idx))$/;

/** `known` are object ids that the project had before the run. */
export async function quarantine(
  store: Store,
  repo: Repo,
  changes: readonly Change[],
  known: readonly string[],
  folder: string,
): Promise<Quarantine> {
  const project = await openGit(repo);
  const format = (await project(["rev-parse", "--show-object-format"])).toString().trim();
  for (const name of ["refs", "objects/info", "objects/pack"])
    mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
  const sha256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
  writeFileSync(join(folder, "config"), format === "sha256" ? sha256 : "");
  writeFileSync(join(folder, "objects/info/alternates"), `${repo.commonDir}/objects\n`);
  writeFileSync(join(folder, "shallow"), peek(join(repo.commonDir, "shallow")) ?? "");
  for (const { path, from, to } of changes) {
    const name = relative(repo.commonDir, path);
    if (from || to?.kind !== "file" || !OBJECT_FILE.test(name)) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (to.offset === undefined) store.copyOut(to.id, join(folder, name));
    else writeFileSync(join(folder, name), contentOf(store, to));
  }
  const git = await openGit({ gitDir: folder, commonDir: folder, workTree: folder });
  return {
    git,
    async admit(tips) {
      const present = await project(
        ["cat-file", "--batch-check=%(objectname)"],
        known.map((id) => `${id}\n`).join(""),
      );
      const stops = present
        .toString()
        .split("\n")
        .filter((line) => known.includes(line))
        .map((id) => `^${id}`);
      const pack = await git(
        ["pack-objects", "--revs", "--local", "--stdout", "-q"],
        `${[...tips, ...stops].join("\n")}\n`,
      );
      if (pack.readUInt32BE(8) > 0) await project(["index-pack", "--strict", "--stdin"], pack);
    },
  };
}

/** A command's output as one line. */
export async function ask(git: Git, ...args: string[]): Promise<string> {
  return (await git(args)).toString().trim();
}
