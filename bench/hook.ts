import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../common/paths.ts";
import {
  type Bench,
  folderIn,
  imageOf,
  median,
  type Row,
  ratioRow,
  run,
  sandbox,
} from "./measure.ts";
import { installPeer } from "./peers.ts";

const LOOP = packagePath("bench/hook-loop.py");

/**
 * The peer runs on the host, whose Node starts faster than the image's, and with no extra CA file
 * to load.
 */
export async function measureHook(bench: Bench): Promise<Row[]> {
  const peer = [await installPeer(bench, "cc-safety-net"), "hook", "--coding-cli"];
  const bare = {
    ...bench,
    env: { PATH: bench.env.PATH, HOME: folderIn(bench.scratch, "peer-home") },
  };
  const project = await prepare(bench, "hook");
  // They take turns, so that a busy moment hits both alike.
  const turns = Array.from({ length: 10 }, (_, turn) => `turn${turn}`);
  const timing = "python3 loop.py time 30 /opt/sandbox/hook PreToolUse >>medians";
  const host = asToolCalls(bench, project, [
    turns.map((turn) => `${pause(turn)}; ${timing}`).join("\n"),
  ]);
  const figures: number[] = [];
  for (const turn of turns) {
    const time = async (): Promise<string> =>
      (await run(bare, "python3", [LOOP, "time", "7", ...peer])).stdout;
    figures.push(Number(await duringPause(join(project, turn), host, time)));
  }
  await host;
  const theirs = median(figures);
  const ours = median(
    readFileSync(join(project, "medians"), "utf8").trim().split("\n").map(Number),
  );
  return [
    ratioRow("One guarded call, whole hook process", ours, ["cc-safety-net hook", theirs], 0.1),
  ];
}

/** The resident size of a real run's host process, read while its agent waits. */
export async function measureMemory(bench: Bench): Promise<Row[]> {
  const project = await prepare(bench, "memory");
  // In parts, since the agent ends a call after two minutes.
  const rest = Array.from({ length: 9 }, () => "python3 loop.py flood 11000");
  const host = asToolCalls(bench, project, [
    "python3 loop.py flood 1000",
    pause("early"),
    ...rest,
    pause("late"),
  ]);
  const megabytesAt = (name: string): Promise<number> =>
    duringPause(join(project, name), host, async () => {
      const kilobytes = /VmRSS:\s*(\d+)/.exec(
        readFileSync(`/proc/${host.pid}/status`, "utf8"),
      )?.[1];
      return Math.round(Number(kilobytes) / 1024);
    });
  const [early, late] = [await megabytesAt("early"), await megabytesAt("late")];
  const calls = Number(/Guard: (\d+) tool calls/.exec((await host).stderr)?.[1]);
  if (!(calls >= 100_000)) throw new Error(`The guard saw only ${calls} calls.`);
  const figures = {
    ours: `${late} MB`,
    against: `after 1,000: ${early} MB`,
    result: `+${late - early} MB`,
  };
  return [
    {
      what: "Host process after 100,000 calls",
      ...figures,
      target: "+20 MB, 150 MB",
      met: late - early <= 20 && late < 150,
    },
  ];
}

/** A command that waits in the project until `duringPause` has done its work. */
function pause(name: string): string {
  return `touch ${name}; until [ -e ${name}.done ]; do sleep 0.1; done`;
}

async function duringPause<Result>(
  pausePath: string,
  host: Promise<unknown>,
  work: () => Promise<Result>,
): Promise<Result> {
  while (!existsSync(pausePath)) await Promise.race([sleep(100), host]);
  return work().finally(() => writeFileSync(`${pausePath}.done`, ""));
}

async function prepare(bench: Bench, name: string): Promise<string> {
  await imageOf(bench, "claudecode");
  const project = folderIn(bench.scratch, name);
  copyFileSync(LOOP, join(project, "loop.py"));
  return project;
}

/** Has the real agent run these commands. Each is in a file, out of the guard's sight. */
function asToolCalls(
  bench: Bench,
  project: string,
  commands: string[],
): ReturnType<typeof sandbox> {
  for (const [index, command] of commands.entries())
    writeFileSync(join(project, `${index}.sh`), command);
  const prompt = commands.map((_, index) => `$ sh ${index}.sh`).join("\n");
  return sandbox(bench, "run", "claudecode", project, "--mock", "-p", `Run:\n${prompt}`);
}
