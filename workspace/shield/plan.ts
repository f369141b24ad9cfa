import { accessSync, constants, mkdirSync, readlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { codeOf } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { foldersBetween, handOver, inspect, isWithin, isWithinAny, realPath } from "../fs/paths.ts";
import { configuredPaths, type Sensitive, sensitivePaths } from "../git/protect.ts";
import { sealOf } from "../git/seal.ts";
import type { Layout } from "../layout/layout.ts";
import type { Root } from "../layout/roots.ts";
import type { Lease } from "../state/lease.ts";
import { type Rule, rootAt } from "./mounts.ts";

/** How the host is kept safe from one run: the mounts' rules, and what to check once it is over. */
export interface Shield extends Pick<Lease, "seals" | "links" | "fillers" | "readOnly"> {
  rules: Rule[];
}

/** Decides how to protect the `live` roots, the ones that the agent gets as they are. It changes nothing. */
export function planShield(
  layout: Layout,
  live: readonly Root[],
  env: Env,
  others: readonly Lease[],
): Shield {
  const writable = live.filter(({ readOnly }) => !readOnly).map(({ source }) => source);
  const isOpen = (path: string): boolean => isWithinAny(writable, path);
  const shield: Shield = { rules: [], seals: {}, links: {}, fillers: [], readOnly: [] };
  const borrowed = others.flatMap(({ fillers }) => fillers);

  /** Whether there is, or will be, something at `path` to mount on. */
  function fill({ path, filler }: Sensitive): boolean {
    const root = writable.find((source) => isWithin(source, path));
    for (const step of root ? [...foldersBetween(root, path), path] : []) {
      const text = step === path && filler && "text" in filler ? filler.text : undefined;
      const stats = inspect(step);
      if (stats ? step !== path && !stats.isDirectory() : !filler || isReadOnly(dirname(step)))
        return false;
      const made = stats ? borrowed.find((one) => one.path === step) : { path: step, text };
      if (made && !shield.fillers.some((one) => one.path === step)) shield.fillers.push(made);
    }
    return root !== undefined || inspect(path) !== undefined;
  }

  function protect(sensitive: Sensitive, kind: "readOnly" | "hidden"): void {
    for (const link of linksTo(sensitive.path).filter(isOpen)) {
      shield.links[link] = readlinkSync(link);
      shield.rules.push({ kind: "fixed", path: dirname(link) });
    }
    const path = destinationOf(sensitive.path);
    // With `core.hooksPath` at the project's top, this would freeze the whole project.
    if (path === layout.project || !fill({ ...sensitive, path })) return;
    shield.rules.push(kind === "hidden" ? { kind, path, fixed: true } : { kind, path });
  }

  const { repos, gitDirs, secrets, ours, closed } = layout;
  for (const one of [...sensitivePaths(repos, gitDirs, writable), ...configuredPaths(repos, env)])
    protect(one, "readOnly");
  for (const path of layout.trusted) protect({ path, filler: { folder: true } }, "readOnly");
  for (const path of ours)
    protect({ path, filler: path.endsWith(".yaml") ? undefined : { folder: true } }, "hidden");
  for (const path of [...secrets, ...closed])
    shield.rules.push({ kind: "hidden", path, fixed: false });
  // In a subfolder of a checkout, a new `.git` would take the place of the real one. Git passes over an empty folder.
  for (const source of writable.filter(
    (one) => inspect(one)?.isDirectory() && !gitDirs.includes(one),
  )) {
    const path = join(source, ".git");
    const isEmpty = !inspect(path) || borrowed.some((one) => one.path === path);
    if (isEmpty && repos.some(({ workTree }) => isWithin(workTree, source)))
      protect({ path, filler: { folder: true } }, "readOnly");
  }
  // The engine would make a missing mount point itself, and leave it there.
  for (const root of layout.extra) {
    const outer = rootAt(
      live.filter((one) => one !== root),
      root.target,
    );
    const filler = inspect(root.source)?.isFile() ? { text: "" } : ({ folder: true } as const);
    if (outer)
      fill({ path: realPath(join(outer.source, relative(outer.target, root.target))), filler });
  }
  const mounted = shield.rules
    .filter(({ kind, path }) => kind === "readOnly" && isOpen(path))
    .map(({ path }) => path);
  for (const gitDir of gitDirs.filter((one) => isOpen(one) && !isWithinAny(mounted, one))) {
    shield.seals[gitDir] = sealOf(gitDir, layout.tree, mounted.includes(join(gitDir, "hooks")));
  }
  return { ...shield, readOnly: mounted };
}

export function makeFillers(fillers: Lease["fillers"]): void {
  for (const { path, text } of fillers.filter((one) => !inspect(one.path))) {
    if (text === undefined) mkdirSync(path, { recursive: true });
    else writeFileSync(path, text);
    handOver(path);
  }
}

/** Where we cannot make a file, the agent cannot either, unless it first changes a mode; the later checks see that. */
function isReadOnly(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return false;
  } catch (error) {
    return codeOf(error) !== "ENOENT";
  }
}

/** Every symlink that is passed on the way to `path`. */
function linksTo(path: string, depth = 0): string[] {
  if (depth > 20 || (realPath(path) === path && !inspect(path)?.isSymbolicLink())) return [];
  return [...foldersBetween("/", path), path].flatMap((step) => {
    const link = join(realPath(dirname(step)), basename(step));
    return inspect(link)?.isSymbolicLink()
      ? [link, ...linksTo(resolve(dirname(link), readlinkSync(link)), depth + 1)]
      : [];
  });
}

/** The real path, even past a symlink whose target is missing. */
function destinationOf(path: string, depth = 0): string {
  const real = realPath(path);
  if (depth > 20 || !inspect(real)?.isSymbolicLink()) return real;
  return destinationOf(resolve(dirname(real), readlinkSync(real)), depth + 1);
}
