import type { Readable } from "node:stream";
import { SandboxError } from "../../common/errors.ts";
import { printable } from "../../common/text.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { AgentJob } from "../control/protocol.ts";
import type { RunEvent } from "../state/events.ts";
import { openOutputLogs, type WriteOutput } from "../state/output-log.ts";
import type { SandboxRecord } from "../state/record.ts";
import { type AgentConsole, openConsole } from "./console.ts";
import type { ActiveRun, AgentIO, JoinRequest } from "./run.ts";

export interface BackgroundOptions {
  /** The run's folder, for the logs. */
  folder: string;
  /** What was piped to the command. It is the first agent's input. */
  stdin: Readable;
  /** If the command is going to join the agent: resolves when it has given that up. */
  viewerGone?: Promise<unknown>;
  /** Shows a notice that comes before the agent has started. */
  notify(line: string): void;
  onStarted(record: SandboxRecord): void;
}

/** An agent with no terminal of the user's: its output goes to logs, and commands can join it. */
export class BackgroundIO implements AgentIO {
  readonly #options: BackgroundOptions;
  readonly #writeOutput: WriteOutput;
  #console: Promise<AgentConsole> | undefined;
  /** Set while a kept sandbox is idle. */
  #restart: ((job: AgentJob, viewerGone?: Promise<unknown>) => void) | undefined;
  #hasStarted = false;
  #name = "";

  constructor(options: BackgroundOptions) {
    this.#options = options;
    this.#writeOutput = openOutputLogs(options.folder);
  }

  onEvent(event: RunEvent): void {
    if (event.type === "start") this.#hasStarted = true;
    if (event.type !== "notice") return;
    if (!this.#hasStarted) this.#options.notify(event.message);
    else this.#writeOutput("stderr", Buffer.from(`${printable(event.message)}\n`));
  }

  async serve(run: ActiveRun): Promise<number> {
    const { request, settings, writer, stopper, defer } = run;
    defer(() => this.#options.stdin.destroy());
    this.#name = request.name;
    this.#console = this.#start(run, request.job, this.#options.viewerGone);
    await this.#console;
    this.#options.onStarted(writer.record);
    for (;;) {
      const exitCode = await (await this.#console).exited;
      if (!settings.keep || stopper.reason !== undefined) return exitCode;
      writer.update({ state: "idle", exitCode });
      await Promise.race([this.#awaitRestart(run), run.processes.ended]);
      if (stopper.reason !== undefined) return exitCode;
    }
  }

  async join(request: JoinRequest, gone: Promise<void>): Promise<BoxProcess | undefined> {
    const wantsView = request.kind === "attach" || request.attach;
    if (request.kind === "restart") {
      if (!this.#restart) throw new SandboxError(`The agent of ${this.#name} is running.`);
      this.#restart(request, wantsView ? gone : undefined);
    }
    const agentConsole = await this.#console;
    return wantsView ? agentConsole?.view(request.terminal, gone) : undefined;
  }

  #awaitRestart(run: ActiveRun): Promise<void> {
    return new Promise((resolve) => {
      this.#restart = (job, viewerGone) => {
        this.#restart = undefined;
        this.#console = this.#start(run, job, viewerGone);
        resolve();
      };
    });
  }

  async #start(
    { processes }: ActiveRun,
    job: AgentJob,
    viewerGone?: Promise<unknown>,
  ): Promise<AgentConsole> {
    const agent = await processes.agent(job);
    const { stdin } = this.#options;
    if (!job.terminal && !viewerGone) {
      if (stdin.readableEnded) agent.stdin.end();
      else stdin.pipe(agent.stdin);
    }
    return openConsole(agent, {
      writeOutput: this.#writeOutput,
      terminal: job.terminal,
      viewerGone,
    });
  }
}
