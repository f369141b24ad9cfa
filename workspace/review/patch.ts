import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { native, shown } from "../fs/paths.ts";
import { inTemporaryFolder } from "../fs/temporary.ts";
import { plainGit } from "../git/run.ts";
import { isSecretPath } from "../layout/secrets.ts";
import type { Change } from "../snapshot/compare.ts";
import { contentOf, type Entry } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";

const LARGEST_BYTES = 2 << 20;

/** A unified diff, for reading. Secret files and large ones are left out, and a symlink shows as its target. */
export function patchOf(
  store: Store,
  changes: readonly Change[],
  project: string,
): Promise<string> {
  return inTemporaryFolder(async (folder) => {
    const textOf = (entry?: Entry): string =>
      entry?.kind === "file" ? contentOf(store, entry).toString() : "";
    for (const side of ["a", "b"]) mkdirSync(join(folder, side));
    for (const { path, from, to } of changes) {
      if (Math.max(from?.size ?? 0, to?.size ?? 0) > LARGEST_BYTES) continue;
      if (isSecretPath(`/${shown(project, path)}`, () => textOf(from) + textOf(to))) continue;
      for (const [side, entry] of [
        ["a", from],
        ["b", to],
      ] as const) {
        if (entry?.kind !== "file" && entry?.kind !== "link") continue;
        const file = join(folder, side, shown(project, path));
        const content =
          entry.kind === "link"
            ? `symlink to ${contentOf(store, entry)}\n`
            : contentOf(store, entry);
        mkdirSync(native(dirname(file)), { recursive: true });
        writeFileSync(native(file), content, {
          mode: entry.kind === "file" && entry.mode & 0o100 ? 0o700 : 0o600,
        });
      }
    }
    const options = ["--no-index", "--no-prefix", "--no-ext-diff", "--no-textconv", "--no-renames"];
    return (
      await plainGit(["-c", "core.quotePath=false", "diff", ...options, "a", "b"], folder, [0, 1])
    ).toString();
  });
}
