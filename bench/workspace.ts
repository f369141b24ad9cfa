import { once } from "node:events";
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  watch,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { execaSync } from "execa";
import { newRunId } from "../common/state-folder.ts";
import { dockerBackend } from "../sandbox/backends/docker.ts";
import {
  type Bench,
  duration,
  folderIn,
  imageOf,
  median,
  medians,
  type Row,
  ratioRow,
  run,
  sandbox,
  timeOf,
} from "./measure.ts";

const FILES_PER_FOLDER = 50;
const EDITS = 60;
const IDLE_SECONDS = 10;

/** The rows of the private checkout, in repositories of 100 and of 100,000 files. */
export async function measureFiles(bench: Bench): Promise<Row[]> {
  const image = await imageOf(bench, "shell");
  const [small, large] = [join(bench.scratch, "small"), join(bench.scratch, "large")];
  await makeRepo(small, 100);
  await makeRepo(large, 100_000);
  const starts = await measureStarts(bench, large);
  const [inSmall, inLarge] = [
    await measureEdits(bench, image, small),
    await measureEdits(bench, image, large),
  ];
  const crossings = (["out", "in"] as const).map((way) => {
    const p95 = inLarge[way].toSorted((a, b) => a - b)[Math.floor(EDITS * 0.95)] ?? Number.NaN;
    return {
      what: `An edit crossing ${way}, p95`,
      ours: duration(p95),
      target: "100 ms",
      met: p95 <= 100,
    };
  });
  return [
    ...starts,
    ratioRow(
      "End of a call that changed one file, 100,000 files",
      median(inLarge.flush),
      ["100 files", median(inSmall.flush)],
      1.5,
    ),
    ...crossings,
    await measureIdleHost(bench, large),
    await measureTestSuite(bench, small),
  ];
}

/** What the project adds to a run is its time less that of a run in an empty folder. */
async function measureStarts(bench: Bench, repo: string): Promise<Row[]> {
  const runIn = (folder: string): Promise<number> =>
    timeOf(() => sandbox(bench, "run", "shell", folder, "--", "true"));
  const empty = folderIn(bench.scratch, "empty");
  const copyMs = await timeOf(() => run(bench, "cp", ["-a", repo, `${repo}-copy`]));
  const firstMs = await runIn(repo);
  const times = await medians(7, {
    git: () => timeOf(() => run(bench, "git", ["-C", repo, "status"])),
    empty: () => runIn(empty),
    repo() {
      appendFileSync(join(repo, fileName(0)), "// edited\n");
      return runIn(repo);
    },
  });
  return [
    ratioRow("First run, 100,000 files", firstMs, ["cp -a", copyMs], 2),
    ratioRow(
      "Added to a later run, 100,000 files",
      times.repo - times.empty,
      ["git status", times.git],
      2,
    ),
  ];
}

/**
 * Times single edits in a real container. A shell inside makes the agent's, and waits for the
 * user's.
 */
async function measureEdits(
  bench: Bench,
  imageId: string,
  project: string,
): Promise<Record<"flush" | "out" | "in", number[]>> {
  const backend = dockerBackend(bench.engine);
  const identity = { id: newRunId(), name: "bench-edits" };
  const stateDir = bench.env.SANDBOX_HOME ?? "";
  const workspace = await backend.openProject({ ...identity, project, stateDir, env: bench.env });
  const limits = { memoryBytes: 2 ** 31, pids: 256 };
  const box = await backend.start({
    ...identity,
    imageId,
    user: workspace.user,
    limits,
    mounts: [],
    env: {},
    project: workspace,
  });
  const times = { flush: [] as number[], out: [] as number[], in: [] as number[] };
  const file = fileName(1);
  const watcher = watch(dirname(join(project, file)));
  try {
    await workspace.start((argv) => box.exec({ argv, env: {}, cwd: "/" }));
    const shell = await box.exec({ argv: ["bash"], env: {}, cwd: project });
    const answers = createInterface(shell.stdout)[Symbol.asyncIterator]();
    const inside = (script: string): Promise<unknown> => {
      shell.stdin.write(`${script}; echo\n`);
      return answers.next();
    };
    for (let count = 0; count < EDITS; count++) {
      await inside(`echo call${count} > ${file}`);
      times.flush.push(await timeOf(() => workspace.flush()));
      await setTimeout(50);
      const arrived = async (): Promise<void> => {
        while (readFileSync(join(project, file), "utf8") !== `out${count}\n`)
          await once(watcher, "change");
      };
      times.out.push(
        await timeOf(() => Promise.all([arrived(), inside(`echo out${count} > ${file}`)])),
      );
      await setTimeout(50);
      writeFileSync(join(project, file), `in${count}\n`);
      times.in.push(
        await timeOf(() => inside(`until grep -qs in${count} ${file}; do sleep 0.002; done`)),
      );
      await setTimeout(50);
    }
    await workspace.finish();
  } finally {
    watcher.close();
    await box.remove();
    await workspace.close();
  }
  return times;
}

async function measureIdleHost(bench: Bench, repo: string): Promise<Row> {
  const running = sandbox(
    bench,
    "run",
    "shell",
    repo,
    "--",
    "sh",
    "-c",
    `echo up; sleep ${IDLE_SECONDS + 4}`,
  );
  const read = (name: string): string => readFileSync(`/proc/${running.pid}/${name}`, "utf8");
  // User and system time, in hundredths of a second.
  const ticks = (): number =>
    read("stat")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, field) => sum + Number(field), 0);
  await once(running.stdout, "data");
  await setTimeout(2000);
  const before = ticks();
  await setTimeout(IDLE_SECONDS * 1000);
  const percent = (ticks() - before) / IDLE_SECONDS;
  const megabytes = Math.round(Number(/VmRSS:\s*(\d+)/.exec(read("status"))?.[1]) / 1000);
  await running;
  const ours = `${megabytes} MB, ${percent}% of a core`;
  return {
    what: "Host process, idle, 100,000 files",
    ours,
    target: "200 MB, 1%",
    met: megabytes <= 200 && percent <= 1,
  };
}

/**
 * Both sides run the same Node on tests that load the project's files and write reports into it.
 */
async function measureTestSuite(bench: Bench, repo: string): Promise<Row> {
  const node = join(folderIn(bench.scratch, "node"), "node");
  copyFileSync(process.execPath, node);
  const test = `const fs = require("node:fs"), { gzipSync } = require("node:zlib");
    require("node:test")("packs", () => {
      const files = fs.readdirSync("package0", { recursive: true }).filter((name) => name.endsWith(".ts"));
      let size = 0;
      for (let round = 0; round < 30; round++) for (const name of files) size += gzipSync(fs.readFileSync("package0/" + name)).length;
      fs.writeFileSync(__filename + ".report", String(size));
    });`;
  for (let count = 0; count < 12; count++)
    writeFileSync(join(folderIn(repo, "suite"), `${count}.test.cjs`), test);
  const script = `cd ${repo}; start=$(date +%s%N); ${node} --test suite/*.cjs > /dev/null; echo $((($(date +%s%N) - start) / 1000000))`;
  const times = await medians(5, {
    host: async () => Number((await run(bench, "bash", ["-ec", script])).stdout),
    inside: async () =>
      Number(
        (
          await sandbox(
            bench,
            "run",
            "shell",
            repo,
            "--mount",
            `${node}:ro`,
            "--",
            "bash",
            "-ec",
            script,
          )
        ).stdout,
      ),
  });
  return ratioRow("A test suite inside", times.inside, ["on the host", times.host], 1.05);
}

/** Committed and packed, like a fresh clone, with one secret file to hide. */
export async function makeRepo(folder: string, files: number): Promise<void> {
  const git = (args: string[], input?: string): unknown =>
    execaSync("git", args, { cwd: folder, input });
  mkdirSync(folder);
  git(["init", "-q", "-b", "main"]);
  const entries = Array.from({ length: files }, (_, at) => {
    const text = `export const value${at} = ${at};\n`.repeat(20);
    return `M 644 inline ${fileName(at)}\ndata ${text.length}\n${text}`;
  });
  git(
    ["fast-import", "--quiet"],
    `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n${entries.join("")}`,
  );
  git(["reset", "-q", "--hard"]);
  writeFileSync(join(folder, ".env"), "TOKEN=made-up\n");
  // Let the files age. Git reads again every file that is as new as its index. That would flatter
  // us.
  await setTimeout(1100);
  git(["status"]);
}

function fileName(at: number): string {
  const folder = Math.floor(at / FILES_PER_FOLDER);
  return `package${Math.floor(folder / 50)}/module${folder}/file${at}.ts`;
}
