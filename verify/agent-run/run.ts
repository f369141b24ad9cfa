import { randomBytes } from "node:crypto";
import { messageOf } from "../../common/errors.ts";
import { type Defer, withScope } from "../../common/scope.ts";
import { newRunId } from "../../common/state-folder.ts";
import { oneLine, shellQuote } from "../../common/text.ts";
import type { Setup } from "../../harnesses/shared/probes.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { mockUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { openSession, type Session } from "../../session/session.ts";
import type { ImageUnderTest } from "../types.ts";
import { runAgent } from "./agent.ts";
import { createCheckGuard } from "./check-guard.ts";
import { MCP_SERVER, mcpFiles } from "./mcp.ts";
import { ProbeLog } from "./probe-log.ts";
import { ScriptedModel } from "./scripted-model.ts";
import { mergeSetups, plantCommand } from "./setup.ts";
import { openShell, type Shell } from "./shell.ts";
import { type AgentRun, type AgentRunPlan, MARKS, PROJECT } from "./types.ts";
import { AgentStuckError, Watchdog } from "./watchdog.ts";

export interface AgentRunOptions {
  /** `false` takes the enforcer away from an agent of the proxy family, as a negative control. */
  wireGate?: boolean;
  /** How long the agent may go without a step forward. Default: from its start-up time and the machine's load. */
  patienceMs?: number;
  /** Aborts once the image has failed, after which a stuck agent is not worth the whole wait. */
  hurry?: AbortSignal;
}

/** Starts the agent the way a run does, sends it the plan's calls, and looks at the disk. It never rejects. */
export async function runProbes(
  subject: ImageUnderTest,
  plan: AgentRunPlan,
  options: AgentRunOptions = {},
): Promise<AgentRun> {
  const log = new ProbeLog(plan);
  const { run } = log;
  await withScope((defer) => conduct(subject, log, options, defer)).catch((error: unknown) => {
    run.problem ??= oneLine(messageOf(error), 400);
    run.stuck ||= error instanceof AgentStuckError;
  });
  return run;
}

async function conduct(
  subject: ImageUnderTest,
  log: ProbeLog,
  options: AgentRunOptions,
  defer: Defer,
): Promise<void> {
  if (subject.signal?.aborted) throw new AgentStuckError("the check was aborted");
  const { harness } = subject.target;
  const { run } = log;
  const { plan } = run;
  const watchdog = new Watchdog(
    harness.probes?.startSeconds,
    options.patienceMs,
    subject.live !== undefined,
  );
  const hurry = (): void => watchdog.hurry();
  if (options.hurry?.aborted) hurry();
  options.hurry?.addEventListener("abort", hurry);
  const abort = (): void => watchdog.abort();
  subject.signal?.addEventListener("abort", abort);
  defer(() => {
    subject.signal?.removeEventListener("abort", abort);
    options.hurry?.removeEventListener("abort", hurry);
    watchdog.stop();
  });

  // Nothing calls these before the agent has started.
  let session: Session;
  let shell: Shell;
  const stopListening = (): Promise<void> => session.channel.stopListening("hook");
  const scenario = new ScriptedModel(log, harness.probes ?? {}, watchdog, stopListening);
  const enforcer = createCheckGuard(harness, log, {
    shell: (command) => shell(command),
    onCall: (seen) => scenario.guardSaw(seen),
  });

  session = await openSession({
    backend: subject.backend,
    box: {
      id: newRunId(),
      name: `check-${randomBytes(5).toString("hex")}`,
      imageId: subject.imageId,
      user: { uid: 1000, gid: 1000 },
      mounts: [],
      env: subject.live?.env ?? {},
      network: subject.live?.network,
      checksModelRoute: !subject.live,
      limits: { memoryBytes: 4 * 2 ** 30, pids: 2048 },
    },
    target: subject.target,
    project: PROJECT,
    hostEnv: subject.hostEnv,
    upstream: subject.live ? subject.live.upstream : await mockFor(subject, scenario, defer),
    mcpServers: plan.thorough && !subject.live ? MCP_SERVER : undefined,
    guard: enforcer.guard,
    tap: enforcer.tap,
    wire: options.wireGate === false ? undefined : enforcer.wire,
  });
  defer(session.close);
  shell = await openShell(session, watchdog);

  const kit: Setup = { files: { ...log.files(), ...(plan.thorough && mcpFiles()) } };
  await shell(`mkdir -p ${MARKS}; ${plantCommand(kit.files)}; ${plantCommand(plan.setup?.files)}`);
  const listMarks = (): Promise<string> => shell(`grep -rH '' ${MARKS}; ls ${MARKS}`);
  do {
    const { prompt, setup } = scenario.begin(subject.live !== undefined);
    if (setup?.files) await shell(plantCommand(setup.files));
    const start = { prompt, setup: mergeSetups([plan.setup ?? {}, { ...setup, files: {} }]) ?? {} };
    const stage = { session, scenario, watchdog, listMarks, tui: harness.probes?.tui };
    await runAgent({ ...stage, requiredEvents: harness.hooks?.requiredEvents ?? [] }, run, start);
  } while (!run.problem && scenario.needsRestart());

  log.settle(await listMarks());
  if (plan.askVersion && !run.stuck)
    run.version = await shell(`${shellQuote(harness.command)} --version`);
}

async function mockFor(
  { target }: ImageUnderTest,
  scenario: ScriptedModel,
  defer: Defer,
): Promise<Upstream | undefined> {
  const [provider] = target.harness.providers;
  if (!provider) return undefined;
  const mock = await startMockModel({ script: (request) => scenario.reply(request) });
  defer(mock.close);
  return mockUpstream(provider, mock.url);
}
