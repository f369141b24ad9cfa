import { EXIT, messageOf, SandboxError, toSandboxError } from "../../common/errors.ts";
import { type Defer, withScope } from "../../common/scope.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { ControlRequest } from "../control/protocol.ts";
import { serveControls } from "../control/server.ts";
import type { RunEvent } from "../state/events.ts";
import { RecordWriter } from "../state/record-writer.ts";
import { openSandbox } from "./open.ts";
import type { VerifiedRun } from "./prepare.ts";
import type { Processes } from "./processes.ts";
import { flagDigests } from "./request.ts";
import { RunStopper, SIGTERM_STATUS } from "./stopper.ts";

/** Where an agent's input and output go: a terminal, logs and a console, or a program's streams. */
export interface AgentIO {
  /** Runs the agent, and resolves with its exit status when the sandbox has no more to do. */
  serve(run: ActiveRun): Promise<number>;
  /** Lets another command join the agent, or start it again. Absent: none can. */
  join?(request: JoinRequest, gone: Promise<void>): Promise<BoxProcess | undefined>;
  /** Hears each event of the run as it happens. */
  onEvent(event: RunEvent): void;
}

export type JoinRequest = Extract<ControlRequest, { kind: "attach" | "restart" }>;

/** What the parts of one run share. */
export interface RunScope extends VerifiedRun {
  writer: RecordWriter;
  stopper: RunStopper;
  /** Registers a step for the end of the run. */
  defer: Defer;
}

/** A sandbox that is ready for its agent. */
export interface ActiveRun extends RunScope {
  processes: Processes;
}

/**
 * Hosts one sandbox in this process, from its first record to its last clean-up, and returns the
 * agent's exit status. `signal` ends it as `sandbox stop` does. If the signal's reason is a
 * number, that is the status.
 */
export async function hostRun(
  verified: VerifiedRun,
  io: AgentIO,
  signal?: AbortSignal,
): Promise<number> {
  let hasStarted = false;
  let isListening = true;
  const writer = openRecord(verified, (event) => {
    if (event.type === "start") hasStarted = true;
    if (isListening || event.type === "end") io.onEvent(event);
  });
  const stopper = new RunStopper(signal);
  stopper.stopped.then(() => writer.update({ state: "stopping" }));

  let exitCode: number = EXIT.failed;
  try {
    exitCode = await withScope((defer) => {
      defer(() => stopper.release());
      // What fails once a stop has been asked for, fails because of it.
      return serve({ ...verified, writer, stopper, defer }, io).catch((error: unknown) =>
        stopper.statusOr(() => Promise.reject(error)),
      );
    });
    return exitCode;
  } catch (cause) {
    const error = toSandboxError(cause);
    exitCode = error.exitCode;
    // Store the error for `status`. The caller gets it as the rejection, and not twice.
    isListening = false;
    writer.notify(`sandbox: ${messageOf(error)}`);
    if (error.fix) writer.notify(`  ${error.fix}`);
    throw error;
  } finally {
    writer.close(exitCode, { forget: !hasStarted });
  }
}

async function serve(scope: RunScope, io: AgentIO): Promise<number> {
  const { writer, stopper, defer } = scope;
  let opening: Promise<Processes> | undefined;
  const closeControls = await serveControls(writer.folder, {
    stop: () => stopper.stop(SIGTERM_STATUS),
    open: async (request, gone) => openForClient(scope, io, await opening, request, gone),
  });
  defer(closeControls);
  opening = openSandbox(scope);
  const processes = await opening;
  defer(() => writer.update({ state: "stopping" }));
  const status = await io.serve({ ...scope, processes });
  const stopStatus = await stopper.statusOr(async () => status);
  // Stopping a kept sandbox does not change how its agent ended.
  return writer.record.exitCode ?? stopStatus;
}

/** Gives another command a process in this sandbox. A process of its own ends when it hangs up. */
async function openForClient(
  { request: { name } }: RunScope,
  io: AgentIO,
  processes: Processes | undefined,
  request: ControlRequest,
  gone: Promise<void>,
): Promise<BoxProcess | undefined> {
  if (!processes) throw new SandboxError(`${name} has not started yet.`);
  if (request.kind === "attach" || request.kind === "restart") {
    if (io.join) return io.join(request, gone);
    throw new SandboxError(`${name} belongs to the terminal or program that started it.`, {
      fix: `Open a shell in it with: sandbox exec ${name}. To leave and join an agent, start it with --detach`,
    });
  }
  const child =
    request.kind === "exec" ? await processes.exec(request) : await processes.extraAgent(request);
  gone.then(child.hangUp);
  return child;
}

function openRecord(verified: VerifiedRun, listener: (event: RunEvent) => void): RecordWriter {
  const { context, request, settings, target, backend, evidence } = verified;
  const facts = {
    id: request.id,
    name: request.name,
    project: request.project,
    harness: target.harness.name,
    harnessVersion: target.version,
    runtime: backend.name,
    tier: evidence?.tier ?? null,
    background: Boolean(settings.detach || settings.keep),
    keep: Boolean(settings.keep),
    terminal: request.job.terminal !== undefined,
    flags: flagDigests(request),
    network: settings.network,
    limits: settings.limits,
  };
  return new RecordWriter(context.paths.state, facts, listener);
}
