import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { readTextIfPresent } from "../common/files.ts";
import { packagePath } from "../common/paths.ts";
import { StateFolder } from "../common/state-folder.ts";
import { loadContext } from "../config/context.ts";
import { AuditReader } from "../guard/audit/log.ts";
import type { Guard } from "../guard/types.ts";
import { openGuard } from "../sandbox/guard/open.ts";
import { RecordWriter } from "../sandbox/state/record-writer.ts";

export interface GuardFigures {
  /** One judgement of a real run: the look for changed files, the rules and the log line. */
  medianMs: number;
  p99Ms: number;
  /** From the 1,000th call to the 100,000th. */
  heapGrowthMb: number;
  residentGrowthMb: number;
  /** The time for one command, by its size. */
  bySize: { kilobytes: number; ms: number }[];
  /** Reading the alerts out of the log that those calls left. */
  alertsMs: number;
}

const RUN_FACTS = {
  id: "0",
  name: "bench",
  harness: "shell",
  harnessVersion: "1",
  runtime: "docker",
  tier: null,
  network: "strict",
  background: false,
  keep: false,
  terminal: false,
  flags: {},
  limits: { memoryBytes: 1, pids: 1 },
} as const;
const CALLS = 100_000;
const LINE = "cd packages/web && git status --short | grep -v '^??' > /tmp/changed.txt; cd ../..\n";

/**
 * Judges the guard's own test commands, destructive and everyday, as a run would. None of them is
 * run.
 */
export function measureGuard(): GuardFigures {
  const home = mkdtempSync(join(tmpdir(), "sandbox-bench-"));
  const context = loadContext({ SANDBOX_HOME: home });
  const project = "/work/project";
  const writer = new RecordWriter(context.paths.state, { ...RUN_FACTS, project }, () => undefined);
  const guard = openGuard(context, {
    harness: { name: "shell" },
    project,
    abilities: { ask: true, mask: true },
    emit: (event) => writer.emit(event),
  });
  try {
    const commands = ["pass.txt", "stop.txt"].flatMap(readCommands);
    const times = new Float64Array(CALLS);
    let early = memory();
    for (let call = 0; call < CALLS; call++) {
      if (call === 1000) early = memory();
      times[call] = time(guard, `${commands[call % commands.length]}\n# ${call}`);
    }
    const late = memory();
    times.sort();
    const start = performance.now();
    for (const batch of new AuditReader(new StateFolder(home).audit).batches(false))
      batch.length = 0;
    const alertsMs = performance.now() - start;
    return {
      medianMs: times[CALLS / 2] ?? Number.NaN,
      p99Ms: times[CALLS * 0.99] ?? Number.NaN,
      heapGrowthMb: (late.heapUsed - early.heapUsed) / 1e6,
      residentGrowthMb: (late.rss - early.rss) / 1e6,
      bySize: [10, 100, 1000].map((kilobytes) => ({
        kilobytes,
        ms: time(guard, LINE.repeat((kilobytes * 1000) / LINE.length)),
      })),
      alertsMs,
    };
  } finally {
    writer.close(0, { forget: true });
    rmSync(home, { recursive: true, force: true });
  }
}

function time(guard: Guard, command: string): number {
  const start = performance.now();
  guard.judge({
    tool: "Bash",
    input: { command },
    cwd: "/work/project",
    actions: [{ kind: "shell", command }],
  });
  return performance.now() - start;
}

function readCommands(name: string): string[] {
  const lines = (readTextIfPresent(packagePath("test", "guard", "cases", name)) ?? "").split("\n");
  return lines
    .filter((line) => line && !line.startsWith("# "))
    .map((line) => line.replaceAll("⏎", "\n"));
}

function memory(): NodeJS.MemoryUsage {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  return process.memoryUsage();
}
