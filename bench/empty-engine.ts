import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startTimeOf } from "../common/owner.ts";
import type { Defer } from "../common/scope.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import { asRoot, startPrivateEngine, thisMachine } from "../runtime/docker/install.ts";
import { unmountBelow } from "../test/support/mounts.ts";
import { type Bench, duration, type Row, sandbox, timeOf } from "./measure.ts";

const machine = thisMachine(process.env);

/**
 * Starts an engine for this benchmark alone. It is stopped and its images are removed at the end.
 */
export async function startEmptyEngine(scratch: string, defer: Defer): Promise<Engine> {
  const [runDir, dataDir] = [join(scratch, "run"), join(scratch, "data")];
  defer(() => asRoot(machine, ["rm", "-rf", runDir, dataDir]));
  defer(() => unmountBelow(scratch));
  const engine = await startPrivateEngine(machine, { runDir, dataDir });
  const pid = readFileSync(join(runDir, "pid"), "utf8").trim();
  defer(async () => {
    await asRoot(machine, ["sh", "-c", `kill ${pid}`]);
    while (startTimeOf(Number(pid))) await sleep(100);
  });
  return engine;
}

export async function measureEmptyEngine(bench: Bench): Promise<Row[]> {
  const what = "Empty engine to verified Claude Code";
  if ((await bench.engine.api.listImages()).length > 0)
    return [{ what, ours: "not run: the engine has images" }];
  const time = await timeOf(() =>
    sandbox(bench, "setup", "--install-engine", "--harness", "claudecode"),
  );
  const { DockerRootDir } = await bench.engine.api.info();
  const usage = await asRoot(machine, [
    "du",
    "-scx",
    "--block-size=1",
    DockerRootDir,
    bench.env.SANDBOX_HOME,
  ]);
  const megabytes = Math.round(Number(/(\d+)\s+\S+$/.exec(usage)?.[1]) / 1e6);
  const against = "DefenseClaw's published sample: 370 s";
  const figures = {
    ours: `${duration(time)}, ${megabytes} MB`,
    against,
    result: `${(time / 370_000).toFixed(2)}x`,
  };
  return [{ what, ...figures, target: "75 s, 800 MB", met: time <= 75_000 && megabytes <= 800 }];
}
