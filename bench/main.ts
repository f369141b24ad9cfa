// Usage: npm run bench [-- [--shared-engine] SECTION...]. Both sides of each ratio are measured in
// the same run.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatTable, notify, print, printError } from "../cli/output.ts";
import { messageOf, usageError } from "../common/errors.ts";
import { withScope } from "../common/scope.ts";
import { findEngine } from "../runtime/docker/engine.ts";
import { cleanEnv } from "../test/support/clean-env.ts";
import { measureColdBuild } from "./build.ts";
import { measureCheck } from "./check.ts";
import { measureEmptyEngine, startEmptyEngine } from "./empty-engine.ts";
import { measureHook, measureMemory } from "./hook.ts";
import type { Bench, Row } from "./measure.ts";
import { measureOpenShell } from "./openshell.ts";
import { measureCommands, measureFiles, measureJudging } from "./scale.ts";
import { measureIdleCommands, measureStartUp } from "./start-up.ts";
import { measureTraffic } from "./traffic.ts";

/** In the order in which they run: the first needs the engine empty. */
const SECTIONS: Record<string, (bench: Bench) => Promise<Row[]>> = {
  empty: measureEmptyEngine,
  start: measureStartUp,
  hook: measureHook,
  check: measureCheck,
  build: measureColdBuild,
  idle: measureIdleCommands,
  traffic: measureTraffic,
  files: measureFiles,
  memory: measureMemory,
  judging: measureJudging,
  commands: measureCommands,
  openshell: measureOpenShell,
};

await withScope(async (defer) => {
  const { values, positionals } = parseArgs({
    options: { "shared-engine": { type: "boolean" } },
    allowPositionals: true,
  });
  const unknown = positionals.find((name) => !(name in SECTIONS));
  if (unknown)
    throw usageError(
      `There is no section "${unknown}".`,
      `Sections: ${Object.keys(SECTIONS).join(" ")}`,
    );

  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  defer(() => rmSync(scratch, { recursive: true, force: true }));
  const engine = await (values["shared-engine"]
    ? findEngine(process.env)
    : startEmptyEngine(scratch, defer)
  ).catch((error: unknown) => {
    notify(`Using the machine's own engine. ${messageOf(error)}`);
    return findEngine(process.env);
  });
  const bench = {
    engine,
    scratch,
    env: cleanEnv({ SANDBOX_HOME: join(scratch, "home"), DOCKER_HOST: engine.host }),
  };

  const rows: Row[] = [];
  for (const [name, measure] of Object.entries(SECTIONS)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    notify(`Measuring: ${name}`);
    try {
      rows.push(...(await measure(bench)));
    } catch (error) {
      process.exitCode = printError(error);
      rows.push({ what: name, ours: "failed" });
    }
  }
  print(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}\n`);
  print(
    formatTable([["What", "Measured", "Against", "Result", "Target", ""], ...rows.map(cellsOf)]),
  );
}).catch((error: unknown) => {
  process.exitCode = printError(error);
});

function cellsOf({ what, ours, against = "", result = "", target = "", met }: Row): string[] {
  const cells = [what, ours, against, result, target];
  if (met === undefined) return [...cells, ""];
  return [...cells, met ? "met" : "MISSED"];
}
