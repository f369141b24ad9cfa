import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execaSync } from "execa";
import { packagePath } from "../common/paths.ts";
import { inTemporaryFolder } from "../workspace/fs/temporary.ts";
import { median } from "./measure.ts";

/** Whole commands, in milliseconds. What the project adds to a run is `runMs` less `emptyRunMs`. */
export interface WorkspaceTimes {
  files: number;
  gitStatusMs: number;
  /** `run shell -- true` in an empty folder. */
  emptyRunMs: number;
  /** The same in the repository, with nothing stored for it yet. */
  firstRunMs: number;
  /** The same on later runs, with one file edited before each. */
  runMs: number;
  diffMs: number;
  undoMs: number;
}

const ROUNDS = 7;
const FILES_PER_FOLDER = 50;

/**
 * Times the commands in a repository of `files` files, with snapshot and masks on. `env` has the
 * `shell` image ready.
 */
export function measureWorkspace(
  files: number,
  env: NodeJS.ProcessEnv = process.env,
): Promise<WorkspaceTimes> {
  return inTemporaryFolder(async (top) => {
    const [repo, empty] = [join(top, "repo"), join(top, "empty")];
    mkdirSync(empty);
    await makeRepo(repo, files);
    const time = (cwd: string, program: string, ...args: string[]): number => {
      const start = performance.now();
      execaSync(program, args, { cwd, env, extendEnv: false, stdio: "ignore" });
      return performance.now() - start;
    };
    const sandbox = (cwd: string, ...args: string[]): number =>
      time(cwd, process.execPath, packagePath("dist", "sandbox.js"), ...args);
    const run = (cwd: string): number => sandbox(cwd, "run", "shell", "--", "true");
    run(empty);
    const firstRunMs = run(repo);
    const rounds = Array.from({ length: ROUNDS }, () => {
      appendFileSync(join(repo, fileName(0)), "// edited\n");
      return { git: time(repo, "git", "status"), empty: run(empty), repo: run(repo) };
    });
    const medianOf = (key: keyof (typeof rounds)[number]): number =>
      median(rounds.map((round) => round[key]));
    appendFileSync(join(repo, fileName(1)), "// edited\n");
    const [diffMs, undoMs] = [sandbox(repo, "diff"), sandbox(repo, "undo", "--yes")];
    return {
      files,
      gitStatusMs: medianOf("git"),
      emptyRunMs: medianOf("empty"),
      firstRunMs,
      runMs: medianOf("repo"),
      diffMs,
      undoMs,
    };
  });
}

/** Committed and packed, like a fresh clone, with one secret file to mask. */
async function makeRepo(folder: string, files: number): Promise<void> {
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

if (process.argv[1] === fileURLToPath(import.meta.url))
  console.table([await measureWorkspace(100), await measureWorkspace(100_000)]);
