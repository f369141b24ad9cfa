import { renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { grant, handOver, inspect, native, peek } from "../fs/paths.ts";
import { atPinned } from "../fs/pinned.ts";
import type { Tree } from "../fs/scan.ts";
import { namesIn } from "../state/folders.ts";
import { formatConfig, isHarmless, parseConfig } from "./config.ts";
import { CONFIGS, type Seal, STEPS, stampOf, stateOf, symlinksIn } from "./seal.ts";

const INERT = /\.sample$|\.disarmed(-\d+)?$/;
const STRATEGY = "(ort|recursive|resolve|octopus|ours|subtree)";
/** For each file of an unfinished rebase or cherry-pick, the lines that would start a program. */
const RUNS_A_PROGRAM = [
  /^\s*(exec|x)\s/,
  new RegExp(`^(?!${STRATEGY}?$)`),
  /^\s*(exec|x)\s/,
  new RegExp(`strategy(?!-option| = ${STRATEGY}$)`, "i"),
];

/** Takes out of a git folder what is new since `seal` and could run a program. Nothing is deleted. Gives notices. */
export function disarm(gitDir: string, seal: Seal): string[] {
  return [
    ...CONFIGS.flatMap((name) => disarmConfig(join(gitDir, name), seal.files[name])),
    ...(seal.hooks ? disarmHooks(join(gitDir, "hooks"), seal) : []),
  ];
}

/** Puts back where a git folder of the user's takes its config from. */
export function restoreCommonDir(gitDir: string, seal: Seal): string[] {
  const path = join(gitDir, "commondir");
  const [state, sealed] = [stateOf(path), seal.files.commondir];
  if (state === undefined || state === sealed || (state === "./\n" && sealed === undefined))
    return [];
  return [`${path} led git to another config. ${replace(path, sealed)}`];
}

/** `git rebase --continue` on the host would run these steps. While the agent runs they are its own business. */
export function disarmSteps(gitDir: string, seal: Seal): string[] {
  return STEPS.flatMap((name, at) => {
    const path = join(gitDir, name);
    if (stateOf(path) === seal.files[name]) return [];

    if (!inspect(path)) return [];
    const own = seal.files[name]?.split("\n") ?? [];
    const lines = inspect(path)?.isFile() ? peek(path)?.split("\n") : undefined;
    const kept = lines?.filter((line) => own.includes(line) || !RUNS_A_PROGRAM[at]?.test(line));
    if (lines && kept?.length === lines.length) return [];
    return [
      `${path} had steps that run a program. ${replace(path, kept?.join("\n") || undefined)}`,
    ];
  });
}

/** Git writes through a symlink such as `logs/HEAD` or `COMMIT_EDITMSG`, into whichever of the user's files it names. */
export function disarmSymlinks(gitDir: string, tree: Tree, seal: Seal): string[] {
  return symlinksIn(gitDir, tree)
    .filter((path) => !/\.disarmed(-\d+)?$/.test(path) && stateOf(path) !== seal.symlinks[path])
    .map((path) => `${path} was a symlink from the run. ${replace(path)}`);
}

export function disarmHooks(folder: string, seal: Seal): string[] {
  const stats = inspect(folder);
  if (!stats) return [];
  if (!stats.isDirectory()) {
    return stateOf(folder) === seal.files.hooks
      ? []
      : [`${folder} led to hooks from the run. ${replace(folder)}`];
  }
  grant(folder, 0o500);
  return namesIn(folder)
    .filter((name) => !INERT.test(name) && stampOf(join(folder, name)) !== seal.hooks?.[name])
    .map(
      (name) => `${join(folder, name)} is a git hook from the run. ${replace(join(folder, name))}`,
    );
}

/** Renames what is at `path`, writes `text` in its place, and says where the original went. */
export function replace(path: string, text?: string): string {
  return atPinned(path, (name) => {
    let aside = `${name}.disarmed`;
    for (let count = 2; inspect(aside); count++) aside = `${name}.disarmed-${count}`;
    grant(".", 0o700);
    renameSync(native(name), native(aside));
    if (text !== undefined) {
      writeFileSync(native(name), text, { flag: "wx" });
      handOver(name);
    }
    return `The original is now ${basename(aside)}, beside it.`;
  });
}

function disarmConfig(path: string, sealed: string | undefined): string[] {
  if (stateOf(path) === sealed) return [];
  // Part of what is read here is written back, so it must not come from a file elsewhere.
  const [state, stats] = atPinned(path, (name) => [stateOf(name), inspect(name)] as const);
  if (state === undefined) return [];
  const settings = stats?.isFile() ? parseConfig(state) : undefined;
  const own = sealed === undefined ? [] : (parseConfig(sealed) ?? []);
  const kept = settings?.filter(
    (one) => isHarmless(one) || own.some((it) => it[0] === one[0] && it[1] === one[1]),
  );
  // A second hard link would let a later run write past the mount.
  if (settings && kept?.length === settings.length && stats?.nlink === 1) return [];
  const dropped = [...new Set(settings?.filter((one) => !kept?.includes(one)).map(([key]) => key))];
  const what =
    dropped.length > 0 ? `${dropped.join(", ")}, set during the run` : "what the run wrote";
  return [`Removed from ${path}: ${what}. ${replace(path, formatConfig(kept ?? own))}`];
}
