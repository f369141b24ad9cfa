import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { type Env, packagePath } from "../common/paths.ts";
import type { Engine } from "../runtime/docker/engine.ts";

/** What every measurement works with. */
export interface Bench {
  engine: Engine;
  /** Has `SANDBOX_HOME` and `DOCKER_HOST`, and no key. */
  env: Env;
  /** Removed at the end. */
  scratch: string;
}

/** One line of the report. */
export interface Row {
  what: string;
  ours: string;
  against?: string;
  result?: string;
  target?: string;
  met?: boolean;
}

/**
 * Runs a program to its end. A failure stops the benchmark, so that no figure is that of an error.
 */
export function run(
  { env, scratch }: Bench,
  program: string,
  args: string[],
): ResultPromise<{ stdin: "ignore" }> {
  return execa(program, args, {
    env,
    extendEnv: false,
    cwd: folderIn(scratch, "empty"),
    stdin: "ignore",
    maxBuffer: 2 ** 29,
  });
}

export function sandbox(bench: Bench, ...args: string[]): ReturnType<typeof run> {
  return run(bench, process.execPath, [packagePath("dist/sandbox.js"), ...args]);
}

export function folderIn(parent: string, name: string): string {
  mkdirSync(join(parent, name), { recursive: true });
  return join(parent, name);
}

export async function timeOf(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The median of each contestant's own figure. They take turns, so that a busy moment hits all
 * alike.
 */
export async function medians<Name extends string>(
  rounds: number,
  contestants: Record<Name, () => Promise<number>>,
  { warmUp = true } = {},
): Promise<Record<Name, number>> {
  const names = Object.keys(contestants) as Name[];
  if (warmUp) for (const name of names) await contestants[name]();
  const figures = new Map(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, list] of figures) list.push(await contestants[name]());
  }
  const results = [...figures].map(([name, list]) => [name, median(list)]);
  return Object.fromEntries(results) as Record<Name, number>;
}

export function median(figures: number[]): number {
  return figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? Number.NaN;
}

export function duration(milliseconds: number): string {
  if (milliseconds >= 2000) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (milliseconds >= 20) return `${milliseconds.toFixed(0)} ms`;
  if (milliseconds >= 1) return `${milliseconds.toFixed(1)} ms`;
  return `${milliseconds.toFixed(2)} ms`;
}

/** A row whose target is that our time is at most `most` times the rival's. */
export function ratioRow(
  what: string,
  ours: number,
  [rival, theirs]: [string, number],
  most: number,
): Row {
  const result = `${(ours / theirs).toFixed(ours < theirs / 5 ? 3 : 2)}x`;
  return {
    what,
    ours: duration(ours),
    against: `${rival}: ${duration(theirs)}`,
    result,
    target: `${most}x`,
    met: ours / theirs <= most,
  };
}

/** A row whose target is that we add at most `most` milliseconds to the rival's time. */
export function addedRow(
  what: string,
  ours: number,
  [rival, theirs]: [string, number],
  most: number,
): Row {
  const result = `+${duration(ours - theirs)}`;
  return {
    what,
    ours: duration(ours),
    against: `${rival}: ${duration(theirs)}`,
    result,
    target: `+${most} ms`,
    met: ours - theirs <= most,
  };
}

/** The tag of a harness's image, which is built and checked if need be. */
export async function imageOf(bench: Bench, harness: string): Promise<string> {
  return JSON.parse((await sandbox(bench, "image", "build", harness, "--json")).stdout)[0].image;
}
