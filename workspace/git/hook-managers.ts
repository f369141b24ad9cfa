import { join } from "node:path";
import { peek, realPath } from "../fs/paths.ts";
import { namesIn } from "../state/folders.ts";
import type { Repo } from "./layout.ts";

/** A word in a manager's hook scripts, and the files at a checkout's top or in its `.config` that it obeys. */
const MANAGERS: readonly [word: string, settings: RegExp][] = [
  ["lefthook", /\/\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)$/i],
  [".pre-commit-config", /\/\.pre-commit-config\.ya?ml$/i],
];

/** The files from which a checkout's installed hooks take their commands. To write one is to write a hook. */
export function hookSettings({ workTree, commonDir }: Repo): string[] {
  const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => `${folder}/${name}`);
  const scripts = pathsIn(join(commonDir, "hooks"))
    .filter((path) => !path.endsWith(".sample"))
    .map((path) => peek(path) ?? "");
  return MANAGERS.filter(([word]) => scripts.some((text) => text.includes(word))).flatMap(
    ([, settings]) =>
      [workTree, realPath(join(workTree, ".config"))]
        .flatMap(pathsIn)
        .filter((path) => settings.test(path)),
  );
}
