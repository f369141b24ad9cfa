import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isWithin, peek } from "../fs/paths.ts";
import { isSecretPath } from "../layout/secrets.ts";
import type { Rule } from "../shield/mounts.ts";
import { namesIn } from "../state/folders.ts";
import { formatConfig, withoutCredentials } from "./config.ts";
import type { Repo } from "./layout.ts";

/** Whatever a masked file seems to hold, `git add` gets what the index has already, or fails. */
const MASK_FILTER = formatConfig([
  ["filter.sandbox-hidden.clean", "git cat-file blob :%f"],
  ["filter.sandbox-hidden.smudge", "cat"],
  ["filter.sandbox-hidden.required", "true"],
]);

/**
 * Changes what git sees inside, through files in `folder`. Its config has no credentials, and `git add -A`,
 * `git clean` and `git stash -u` pass over masks and `fillers`. The host's git never reads these files.
 */
export function withStandIns(
  rules: readonly Rule[],
  repos: readonly Repo[],
  fillers: readonly string[],
  folder: string,
): Rule[] {
  const hidden = rules.filter(({ kind }) => kind === "hidden").map(({ path }) => path);
  return rules.map((rule, at) => {
    const sharing = repos.filter(({ commonDir }) => commonDir === dirname(rule.path));
    if (rule.kind !== "readOnly" || sharing.length === 0) return rule;
    const standIn = join(folder, String(at));
    const masks = patternsFor(hidden, sharing);
    if (rule.path.endsWith("/config")) {
      const text = peek(rule.path) ?? "";
      const seen = withoutCredentials(text) + (masks.length > 0 ? `\n${MASK_FILTER}` : "");
      if (seen === text) return rule;
      write(standIn, seen);
      return { ...rule, standIn };
    }
    // By name, since a mask moves with its folder. Committed empty, it would make git track the real file.
    const names = masks
      .filter((mask) => isSecretPath(mask, () => ""))
      .map((mask) => basename(mask));
    const excluded = [...masks, ...new Set(names), ...patternsFor(fillers, sharing)];
    if (!rule.path.endsWith("/info") || excluded.length === 0) return rule;
    const added: Record<string, string[]> = {
      exclude: excluded,
      attributes: masks
        .flatMap((mask) => [mask, `${mask}/**`])
        .map((pattern) => `${pattern} filter=sandbox-hidden`),
    };
    for (const name of new Set([...Object.keys(added), ...namesIn(rule.path)])) {
      const lines = Object.hasOwn(added, name) ? `\n${added[name]?.join("\n")}\n` : "";
      write(join(standIn, name), (peek(join(rule.path, name)) ?? "") + lines);
    }
    return { ...rule, standIn };
  });
}

function patternsFor(paths: readonly string[], repos: readonly Repo[]): string[] {
  const escaped = (name: string): string =>
    name.replace(/[\\*?[]/g, "\\$&").replace(/[ \t\r\n]/g, "[[:space:]]");
  return repos.flatMap(({ workTree, gitDir }) =>
    paths
      .filter((path) => isWithin(workTree, path) && !isWithin(gitDir, path))
      .map((path) => `/${escaped(relative(workTree, path))}`),
  );
}

/** Under root the agent may be another user, whatever our umask. The state folder above stays private. */
function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  chmodSync(dirname(path), 0o755);
  chmodSync(path, 0o644);
}
