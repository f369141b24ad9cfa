import { text } from "node:stream/consumers";
import { INSIDE } from "../common/inside.ts";
import { packagePath } from "../common/paths.ts";
import { newRunId } from "../common/state-folder.ts";
import type { Guard } from "../guard/types.ts";
import { findHarness } from "../harnesses/registry.ts";
import { shellCall } from "../harnesses/shared/shell-call.ts";
import type { Harness } from "../harnesses/types.ts";
import { demoScript } from "../mock-model/demo.ts";
import { startMockModel } from "../mock-model/server.ts";
import { mockUpstream } from "../model-proxy/upstream.ts";
import { dockerBackend } from "../sandbox/backends/docker.ts";
import { openSession } from "../session/session.ts";
import { buildFrom } from "./build.ts";
import {
  type Bench,
  duration,
  imageOf,
  medians,
  type Row,
  ratioRow,
  run,
  sandbox,
  timeOf,
} from "./measure.ts";

export async function measureCheck(bench: Bench): Promise<Row[]> {
  const rows: Row[] = [];
  for (const harness of ["claudecode", "codex"].map((name) => findHarness(name))) {
    const unhooked = await buildFrom(
      bench,
      await imageOf(bench, harness.name),
      `RUN rm ${harness.hooks?.configFile}`,
    );
    const { check, bare, lean } = await medians(5, {
      check: () => timeOf(() => sandbox(bench, "image", "verify", harness.name)),
      bare: () => timeOf(() => runBare(bench, harness, unhooked)),
      lean: () => timeOf(() => runLean(bench, harness, unhooked)),
    });
    await bench.engine.api.getImage(unhooked).remove();
    rows.push(ratioRow(`Full hook check of ${harness.title}`, check, ["one bare run", bare], 6));
    rows.push({
      what: "(the same, against the leanest run)",
      ours: "",
      against: duration(lean),
      result: `${(check / lean).toFixed(2)}x`,
    });
  }
  return rows;
}

const JOB = { headless: true, prompt: "Run:\n$ echo $((6*7))00", safe: false, args: [] };

/**
 * As one would by hand: `docker run` with no network, a mock beside the agent, no hooks, and one
 * tool call.
 */
async function runBare(bench: Bench, harness: Harness, image: string): Promise<void> {
  const { args, env } = harness.launch({
    ...JOB,
    version: harness.pin,
    project: "/tmp",
    provider: harness.providers[0],
  });
  const variables = Object.entries({ ...env, HOME: INSIDE.home }).flatMap(([name, value]) => [
    "-e",
    `${name}=${value}`,
  ]);
  const container = [
    "--rm",
    "--network=none",
    "--user=1000",
    "--workdir=/tmp",
    "-v",
    `${packagePath("dist")}:/mock:ro`,
  ];
  const script = `exec 3< <(node /mock/sandbox.js mock-model --port ${INSIDE.ports.model} 2>&1); read -r <&3; exec "$@"`;
  const { stdout } = await run(bench, "docker", [
    "run",
    ...container,
    ...variables,
    image,
    "bash",
    "-c",
    script,
    "bash",
    harness.command,
    ...args,
  ]);
  expectCall(harness, stdout);
}

function expectCall(harness: Harness, output: string): void {
  if (!output.includes("4200")) throw new Error(`${harness.title} did not run its call: ${output}`);
}

/**
 * The same with no program to start but the agent: the engine is driven, and the mock served, from
 * this process.
 */
async function runLean({ engine, env }: Bench, harness: Harness, imageId: string): Promise<void> {
  const mock = await startMockModel({ script: demoScript(shellCall) });
  const limits = { memoryBytes: 2 ** 32, pids: 1024 };
  const session = await openSession({
    backend: dockerBackend(engine),
    box: {
      id: newRunId(),
      name: `bench-${process.pid}`,
      imageId,
      user: { uid: 1000, gid: 1000 },
      mounts: [],
      env: {},
      limits,
    },
    target: { harness: { ...harness, hooks: undefined }, version: harness.pin },
    project: "/tmp",
    // With no hooks and no wire gate, nothing asks it.
    guard: {} as Guard,
    upstream: harness.providers[0] && mockUpstream(harness.providers[0], mock.url),
    hostEnv: env,
  });
  try {
    const agent = await session.startAgent(JOB);
    agent.stdin.end();
    const [output] = await Promise.all([text(agent.stdout), text(agent.stderr), agent.exited]);
    expectCall(harness, output);
  } finally {
    await Promise.all([session.close(), mock.close()]);
  }
}
