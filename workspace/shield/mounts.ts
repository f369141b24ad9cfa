import { join, relative } from "node:path";
import type { Mount } from "../../runtime/types.ts";
import { foldersBetween, inspect, isWithin } from "../fs/paths.ts";
import type { Root } from "../layout/roots.ts";

/** What the sandbox may do with one host path, in whichever root it appears. */
export type Rule = { path: string } & (
  | { kind: "fixed" } // Writable, but it cannot be renamed or replaced.
  | { kind: "readOnly"; standIn?: string } // With `standIn`, the sandbox sees that in its place.
  | { kind: "hidden"; fixed: boolean }
);

/** The mounts that give the sandbox `roots` under `rules`, parents first. */
export function planMounts(
  roots: readonly Root[],
  rules: readonly Rule[],
  emptyFile: string,
): Mount[] {
  const mounts = new Map<string, Mount>(
    roots.map((root) => [root.target, { type: "bind", ...root }]),
  );
  const strength = ["fixed", "readOnly", "hidden"];
  const sealed: string[] = [];
  const placed = roots
    .flatMap((root) =>
      rulesIn(root, rules).map((rule) => ({ root, rule, target: insideOf(root, rule.path) })),
    )
    .filter(({ root, target }) => rootAt(roots, target) === root)
    .sort(
      (a, b) =>
        a.target.length - b.target.length ||
        strength.indexOf(b.rule.kind) - strength.indexOf(a.rule.kind),
    );
  const covered: string[] = [];
  for (const { rule, target } of placed) {
    // A writable mount below a read-only one would open it again, and an empty folder has no mount points.
    const above = rule.kind === "fixed" ? sealed : covered;
    if (above.some((folder) => isWithin(folder, target))) continue;
    const mount = mountFor(rule, target, emptyFile);
    mounts.set(target, mount);
    if (rule.kind !== "fixed") sealed.push(target);
    if (mount.type === "empty" || mount.source !== rule.path) covered.push(target);
  }
  return [...mounts.values()].sort((a, b) => a.target.length - b.target.length);
}

/** The innermost root that provides a path inside. */
export function rootAt(roots: readonly Root[], target: string): Root | undefined {
  return roots
    .filter((root) => isWithin(root.target, target))
    .sort((a, b) => b.target.length - a.target.length)[0];
}

/** A protected path is only as safe as the folders above it: each could be moved away and made again. */
function rulesIn(root: Root, rules: readonly Rule[]): Rule[] {
  // A file that is mounted by its own name is meant to be seen.
  const own = rules.filter(
    (rule) =>
      isWithin(root.source, rule.path) && !(rule.kind === "hidden" && rule.path === root.source),
  );
  if (root.readOnly)
    return own.filter(
      (rule) => rule.kind === "hidden" || (rule.kind === "readOnly" && rule.standIn),
    );
  const above = own.flatMap((rule) =>
    rule.kind === "hidden" && !rule.fixed ? [] : foldersBetween(root.source, rule.path),
  );
  return [...own, ...Array.from(new Set(above), (path): Rule => ({ kind: "fixed", path }))];
}

function insideOf(root: Root, path: string): string {
  return join(root.target, relative(root.source, path));
}

function mountFor(rule: Rule, target: string, emptyFile: string): Mount {
  if (rule.kind === "fixed") return { type: "bind", source: rule.path, target, readOnly: false };
  if (rule.kind === "readOnly")
    return { type: "bind", source: rule.standIn ?? rule.path, target, readOnly: true };
  if (inspect(rule.path)?.isDirectory()) return { type: "empty", target };
  return { type: "bind", source: emptyFile, target, readOnly: true };
}
