import { randomBytes } from "node:crypto";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { type Defer, withScope } from "../../common/scope.ts";
import { newRunId } from "../../common/state-folder.ts";
import { oneLine, shellQuote } from "../../common/text.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { mockUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { openSession, type Session } from "../../session/session.ts";
import type { ImageUnderTest } from "../types.ts";
import { runAgentOnce } from "./agent.ts";
import { createCheckGuard } from "./check-guard.ts";
import { MARK_SERVERS, markServerFiles } from "./mcp.ts";
import { ProbeLog } from "./probe-log.ts";
import { ScriptedModel } from "./scripted-model.ts";
import { mergeSetups, writeFilesCommand } from "./setup.ts";
import { openShell } from "./shell.ts";
import {
  type AgentRun,
  type AgentRunPlan,
  MARKS_DIR,
  PROJECT_DIR,
  type SandboxShell,
} from "./types.ts";
import { AgentStuckError, AgentWatchdog, stepTimeoutMs } from "./watchdog.ts";

const debug = debugLog("verify");

export interface AgentRunOptions {
  /** `false` takes the wire gate away from an agent of the proxy family, as a negative control. */
  wireGate?: boolean;
  /** How long the agent may go without a step. Default: from its start-up time and the load. */
  patienceMs?: number;
  /** Aborts once the image has failed, after which a stuck agent is not worth the whole wait. */
  hurry?: AbortSignal;
}

/** A running sandbox with no agent in it yet. */
interface CheckSandbox {
  session: Session;
  shell: SandboxShell;
  model: ScriptedModel;
  watchdog: AgentWatchdog;
}

/**
 * Starts the agent as a real run does, sends it the plan's calls, and looks at the disk. It never
 * rejects: an error becomes the run's `problem`.
 */
export async function runProbes(
  image: ImageUnderTest,
  plan: AgentRunPlan,
  options: AgentRunOptions = {},
): Promise<AgentRun> {
  const log = new ProbeLog(plan);
  const { run } = log;
  try {
    await withScope(async (defer) => {
      const sandbox = await openCheckSandbox(image, log, options, defer);
      await sendProbes(image, sandbox, log);
    });
  } catch (error) {
    debug.dropped("run the agent")(error);
    run.problem ??= oneLine(messageOf(error), 400);
    if (error instanceof AgentStuckError) run.stuck = true;
  }
  return run;
}

async function openCheckSandbox(
  image: ImageUnderTest,
  log: ProbeLog,
  options: AgentRunOptions,
  defer: Defer,
): Promise<CheckSandbox> {
  if (image.signal?.aborted) throw new AgentStuckError("the check was aborted");
  const { harness } = image.target;
  const watchdog = startWatchdog(image, options, defer);

  // These callbacks run only once the agent has started, when `session` and `shell` exist.
  const stopGuard = (): Promise<void> => session.channel.stopListening("hook");
  const model = new ScriptedModel(log, harness.probes ?? {}, watchdog, stopGuard);
  const { guard, tap, wire } = createCheckGuard(harness, log, {
    shell: (command) => shell(command),
    onCall: (result) => model.onGuardCall(result),
  });

  const session: Session = await openSession({
    backend: image.backend,
    box: {
      id: newRunId(),
      name: `check-${randomBytes(5).toString("hex")}`,
      imageId: image.imageId,
      user: { uid: 1000, gid: 1000 },
      mounts: [],
      env: image.live?.env ?? {},
      network: image.live?.network,
      checksModelRoute: !image.live,
      limits: { memoryBytes: 4 * 2 ** 30, pids: 2048 },
    },
    target: image.target,
    project: PROJECT_DIR,
    hostEnv: image.hostEnv,
    upstream: await openUpstream(image, model, defer),
    mcpServers: log.run.plan.thorough && !image.live ? MARK_SERVERS : undefined,
    guard,
    tap,
    wire: options.wireGate === false ? undefined : wire,
  });
  defer(session.close);
  const shell: SandboxShell = await openShell(session, watchdog);
  return { session, shell, model, watchdog };
}

async function sendProbes(
  { target: { harness }, live }: ImageUnderTest,
  { session, shell, model, watchdog }: CheckSandbox,
  log: ProbeLog,
): Promise<void> {
  const { run } = log;
  const { plan } = run;
  const listMarks = (): Promise<string> => shell(`grep -rH '' ${MARKS_DIR}; ls ${MARKS_DIR}`);
  const ownFiles = log.neededFiles();
  if (plan.thorough) Object.assign(ownFiles, markServerFiles());
  const writes = [ownFiles, plan.setup?.files].map((files) => writeFilesCommand(files));
  await shell([`mkdir -p ${MARKS_DIR}`, ...writes].join("; "));

  do {
    const { prompt, finished, setup: replay } = model.begin(live !== undefined);
    if (replay?.files) await shell(writeFilesCommand(replay.files));
    const setup = mergeSetups([plan.setup ?? {}, { ...replay, files: {} }]) ?? {};
    await runAgentOnce({ harness, session, watchdog, prompt, setup, finished, listMarks }, run);
  } while (!run.problem && model.needsRestart());

  log.recordMarks(await listMarks());
  if (plan.askVersion && !run.stuck) {
    run.version = await shell(`${shellQuote(harness.command)} --version`);
  }
}

function startWatchdog(
  image: ImageUnderTest,
  options: AgentRunOptions,
  defer: Defer,
): AgentWatchdog {
  const startSeconds = image.target.harness.probes?.startSeconds;
  const timeoutMs = options.patienceMs ?? stepTimeoutMs(startSeconds, image.live !== undefined);
  const watchdog = new AgentWatchdog(timeoutMs);
  defer(() => watchdog.stop());

  function onAbort(signal: AbortSignal | undefined, listener: () => void): void {
    if (signal?.aborted) listener();
    signal?.addEventListener("abort", listener);
    defer(() => signal?.removeEventListener("abort", listener));
  }
  onAbort(options.hurry, () => watchdog.hurry());
  onAbort(image.signal, () => watchdog.abort());
  return watchdog;
}

/** The real model in a live check, and otherwise a mock that `model` scripts. */
async function openUpstream(
  { target, live }: ImageUnderTest,
  model: ScriptedModel,
  defer: Defer,
): Promise<Upstream | undefined> {
  if (live) return live.upstream;
  const [provider] = target.harness.providers;
  if (!provider) return undefined;
  const mock = await startMockModel({ script: (request) => model.reply(request) });
  defer(mock.close);
  return mockUpstream(provider, mock.url);
}
