import { LogWriter } from "../common/segmented-log.ts";
import { StateFolder } from "../common/state-folder.ts";
import { auditLogLayout } from "../guard/audit/log.ts";
import { measureGuard } from "./guard.ts";
import {
  type Bench,
  duration,
  folderIn,
  imageOf,
  medians,
  type Row,
  ratioRow,
  sandbox,
  timeOf,
} from "./measure.ts";
import { measureWorkspace } from "./workspace.ts";

export async function measureFiles(bench: Bench): Promise<Row[]> {
  await imageOf(bench, "shell");
  const rows: Row[] = [];
  for (const files of [100, 100_000]) {
    const { gitStatusMs, emptyRunMs, firstRunMs, runMs, diffMs, undoMs } = await measureWorkspace(
      files,
      bench.env,
    );
    const size = `${files.toLocaleString("en")} files`;
    const added = ratioRow(
      `Added to start-up, ${size}`,
      Math.max(0, runMs - emptyRunMs),
      ["git status", gitStatusMs],
      2,
    );
    const others = Object.entries({ "first run": firstRunMs, diff: diffMs, undo: undoMs });
    rows.push(
      files > 100 ? added : { what: added.what, ours: added.ours },
      ...others.map(([name, time]) => ({ what: `${name}, ${size}`, ours: duration(time) })),
    );
  }
  return rows;
}

export async function measureJudging(): Promise<Row[]> {
  const { medianMs, p99Ms, bySize } = measureGuard();
  return [
    {
      what: "Judging a call, p99",
      ours: duration(p99Ms),
      against: `median: ${duration(medianMs)}`,
      target: "1 ms",
      met: p99Ms < 1,
    },
    ...bySize.map(({ kilobytes, ms }) => ({
      what: `Judging a command of ${kilobytes} kB`,
      ours: duration(ms),
    })),
  ];
}

/** Every other command, with little and with much stored. */
export async function measureCommands(bench: Bench): Promise<Row[]> {
  const rows: Row[] = [];
  const time = async (size: string, commands: string[], on = bench): Promise<void> => {
    for (const command of commands) {
      const { ms } = await medians(3, {
        ms: () => timeOf(() => sandbox(on, ...command.split(" "))),
      });
      rows.push({ what: [command, size].filter(Boolean).join(", "), ours: duration(ms) });
    }
  };
  async function timeOnce(what: string, work: () => unknown): Promise<void> {
    rows.push({ what, ours: duration(await timeOf(work)) });
  }

  await imageOf(bench, "shell");
  await time("", [
    "doctor",
    "coverage",
    "guardrail status",
    "guardrail mode action",
    "policy show",
    "policy test ls",
    "completion bash",
  ]);

  const specs = Array.from({ length: 50 }, (_, index) => `shell@0.0.${index}-bench`);
  for (const count of [1, 50]) {
    await sandbox(bench, "image", "build", ...specs.slice(0, count));
    await time(`${count} more images`, ["image list", "image prune --dry-run"]);
  }
  await timeOnce("image rm, 50 images", () => sandbox(bench, "image", "rm", ...specs));

  for (const count of [1, 20]) {
    const names = Array.from({ length: count }, (_, index) => `bench-${index}`);
    const start = (name: string): unknown =>
      sandbox(
        bench,
        "run",
        "shell",
        folderIn(bench.scratch, name),
        "--detach",
        "--name",
        name,
        "--",
        "sleep",
        "600",
      );
    await timeOnce(`run --detach, ${count} at once`, () => Promise.all(names.map(start)));
    await time(`${count} running`, [
      "list",
      "status bench-0",
      "exec bench-0 -- true",
      "logs bench-0",
    ]);
    await timeOnce(`stop, ${count} running`, () => sandbox(bench, "stop", ...names));
    await timeOnce(`rm, ${count} stopped`, () => sandbox(bench, "rm", ...names));
  }

  for (const lines of [1000, 1_000_000]) {
    const SANDBOX_HOME = folderIn(bench.scratch, `audit-${lines}`);
    writeAuditLog(SANDBOX_HOME, lines);
    await time(`${lines.toLocaleString("en")} lines`, ["alerts", "alerts --all --json"], {
      ...bench,
      env: { ...bench.env, SANDBOX_HOME },
    });
  }
  return rows;
}

/** One call in a hundred is blocked. */
function writeAuditLog(stateDir: string, lines: number): void {
  const log = new LogWriter(auditLogLayout(new StateFolder(stateDir).audit));
  const scope = {
    version: 1,
    time: new Date().toISOString(),
    sandbox: "bench",
    harness: "codex",
    event: "call",
    tool: "Bash",
  } as const;
  for (let line = 0; line < lines; line++) {
    const verdict = line % 100 === 0 ? "block" : "allow";
    const entry = { ...scope, verdict, raw: verdict, call: `npm test -- --shard ${line}` };
    log.append(`${JSON.stringify(entry)}\n`);
  }
  log.close();
}
