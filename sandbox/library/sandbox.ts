import { Readable, type Writable } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import { SandboxError, usageError } from "../../common/errors.ts";
import type { RunOptions } from "../../config/run-options.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import { prepareRun, type VerifiedRun } from "../run/prepare.ts";
import { createRequest } from "../run/request.ts";
import { type ActiveRun, hostRun } from "../run/run.ts";
import { SIGTERM_STATUS } from "../run/stopper.ts";
import type { RunEvent } from "../state/events.ts";
import { abortedError, type CallOptions, libraryCall } from "./call.ts";
import { EventBuffer } from "./event-buffer.ts";

const debug = debugLog("library");

/** The options of `sandbox run` in camel case, and what a program has in place of a terminal. */
export interface SandboxOptions extends Omit<RunOptions, "detach">, CallOptions, ProcessStreams {
  /** The agent, as `name` or `name@version`. `shell` runs `args` with no agent. */
  harness: string;
  /** The project's folder. Default: the current one. */
  project?: string;
  /** The agent's own arguments, which the command line takes after `--`. */
  args?: string[];
}

export interface ProcessStreams {
  /** The process's input. Default: none. */
  stdin?: string | Readable;
  /** Gets the output as it comes. It is not ended. */
  stdout?: Writable;
  stderr?: Writable;
}

export interface ProcessResult {
  exitCode: number;
  /** The last 8 MiB of the output, as UTF-8 text. */
  stdout: string;
  stderr: string;
}

const KEPT_OUTPUT_BYTES = 8 * 2 ** 20;

/** One guarded agent in a sandbox, hosted by this process. */
export class Sandbox implements AsyncDisposable {
  /** The run's id. */
  readonly id: string;
  /** The name that the command line knows it by. */
  readonly name: string;
  /** The project's real path on the host. */
  readonly project: string;
  /** The run's events, from its beginning to its end. Each loop over it starts at the beginning. */
  readonly events: AsyncIterable<RunEvent>;
  readonly #isKept: boolean;
  /** Resolves with the exit status once the sandbox is gone. */
  readonly #ended: Promise<number>;
  /** Resolves once the agent has started. */
  readonly #started: Promise<StartedAgent>;

  private constructor(verified: VerifiedRun, options: SandboxOptions) {
    const { request, settings } = verified;
    const events = new EventBuffer();
    this.id = request.id;
    this.name = request.name;
    this.project = request.project;
    this.events = events;
    this.#isKept = settings.keep === true;

    let onStarted: (agent: StartedAgent) => void;
    const started = new Promise<StartedAgent>((resolve) => {
      onStarted = resolve;
    });
    const io = {
      onEvent: (event: RunEvent) => events.push(event),
      serve: (run: ActiveRun) => serveAgent(run, options, onStarted),
    };
    this.#ended = hostRun(verified, io, options.signal);
    const endedEarly = this.#ended.then(() => Promise.reject(abortedError(options.signal)));
    this.#started = Promise.race([started, endedEarly]);
  }

  /** Builds and checks the image if need be, and resolves once the agent has started. */
  static start(options: SandboxOptions): Promise<Sandbox> {
    return libraryCall(options, async ({ context, progress, signal }) => {
      const { harness, project = ".", args = [], stdin } = options;
      const hasInput = stdin !== undefined;
      const input = { harness, project, args, options: runOptionsOf(options), hasInput };
      const request = createRequest(context, input);
      const verified = await prepareRun(context, request, { progress, signal });
      const sandbox = new Sandbox(verified, options);
      await sandbox.#started;
      return sandbox;
    });
  }

  /**
   * Resolves when the agent has ended and, unless the sandbox is kept, all is cleaned up. After
   * `close()` or an abort the exit code is 143. It rejects if a fault ended the run.
   */
  async wait(): Promise<ProcessResult> {
    const { result } = await this.#started;
    if (this.#isKept) return result;
    const exitCode = await this.#ended;
    return { ...(await result), exitCode };
  }

  /** Runs a command of your own in the project, as `sandbox exec` does. It is not judged. */
  async exec(argv: string[], streams: ProcessStreams = {}): Promise<ProcessResult> {
    const { run } = await this.#started;
    if (!["running", "idle"].includes(run.writer.record.state)) {
      throw new SandboxError(`${this.name} is not running.`);
    }
    return runToEnd(await run.processes.exec({ argv, env: {} }), streams);
  }

  /** Stops the agent as `sandbox stop` does, and resolves once the sandbox is gone. */
  async close(): Promise<void> {
    const { run } = await this.#started;
    run.stopper.stop(SIGTERM_STATUS);
    await this.#ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

interface StartedAgent {
  run: ActiveRun;
  result: Promise<ProcessResult>;
}

async function serveAgent(
  run: ActiveRun,
  streams: ProcessStreams,
  onStarted: (agent: StartedAgent) => void,
): Promise<number> {
  const { processes, request, settings, stopper, writer } = run;
  const result = runToEnd(await processes.agent(request.job), streams);
  onStarted({ run, result });
  const { exitCode } = await result;
  if (stopper.reason !== undefined) return exitCode;
  // The agent has ended by itself, so a later `close()` must not change its status.
  if (!settings.keep) writer.update({ exitCode });
  else writer.update({ exitCode, state: "idle" });
  if (settings.keep) await processes.ended;
  return exitCode;
}

async function runToEnd(child: BoxProcess, streams: ProcessStreams): Promise<ProcessResult> {
  const { stdin = "" } = streams;
  const input = typeof stdin === "string" ? Readable.from(stdin ? [stdin] : []) : stdin;
  input.pipe(child.stdin.on("error", debug.dropped("write to a process")));
  const stdout = collectOutput(child.stdout, streams.stdout);
  const stderr = collectOutput(child.stderr, streams.stderr);
  const exitCode = await child.exited;
  return { exitCode, stdout: stdout(), stderr: stderr() };
}

/** Keeps the end of a stream, passing all of it on to `copy`. The function returned gives it. */
function collectOutput(stream: Readable, copy?: Writable): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    while (size > KEPT_OUTPUT_BYTES) size -= chunks.shift()?.length ?? 0;
  });
  if (copy) stream.pipe(copy, { end: false });
  return () => Buffer.concat(chunks).toString();
}

function runOptionsOf(options: SandboxOptions): RunOptions {
  const { harness, project, args, stdin, stdout, stderr, signal, hostEnv, onProgress, ...rest } =
    options;
  if (typeof harness !== "string") {
    throw usageError("Name the agent.", 'For example: Sandbox.start({ harness: "claudecode" })');
  }
  if (args !== undefined && !Array.isArray(args)) {
    throw usageError("The option args is bad.", 'Give a list of words, as in ["npm", "test"]');
  }
  if ((rest as RunOptions).detach) {
    const fix = "To outlive this process, use the command: sandbox run --detach";
    throw usageError("A library's sandbox cannot be detached.", fix);
  }
  return rest;
}
