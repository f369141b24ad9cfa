import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { formatSize } from "../../common/size.ts";
import type { Abilities } from "../../guard/types.ts";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import type { Session } from "../../session/session.ts";
import type { AgentJob, ExecJob } from "../control/protocol.ts";
import { terminalEnv } from "../personal/user-env.ts";
import type { RunScope } from "./run.ts";
import { type StopReason, statusOfSignal } from "./stopper.ts";

const debug = debugLog("run");

/** A process inside, which can be ended together with all that it started. */
export interface SandboxProcess extends BoxProcess {
  hangUp(): void;
}

const KILLED = statusOfSignal("SIGKILL");
/** For an agent to save its history, and git to drop its locks. */
const GRACE_MS = 3000;
/**
 * Asks every process to end. A shell at its prompt ignores SIGTERM, so those alone get SIGHUP,
 * which would cut short the others' clean-up.
 */
const INTERRUPT = "kill -TERM -1; pkill -HUP -xf '(/bin/)?bash( -[il]+)?'";
/** Runs a command in a folder. The shell gives a missing program the usual message and status. */
const RUN_IN_FOLDER = ["/bin/sh", "-c", 'cd -- "$1" && shift && exec "$@"', "sandbox"];

/** Starts and ends the processes of one sandbox. */
export class Processes {
  /** Resolves once an early stop has been carried out. */
  readonly ended: Promise<void>;
  readonly #scope: RunScope;
  readonly #session: Session;
  readonly #abilities: Abilities;
  /** The exit status of each process that has not ended. */
  readonly #running = new Set<Promise<number>>();

  constructor(scope: RunScope, session: Session, abilities: Abilities) {
    this.#scope = scope;
    this.#session = session;
    this.#abilities = abilities;
    let isClosing = false;
    scope.defer(() => {
      isClosing = true;
    });
    session.channel.closed.then(() => {
      if (!isClosing) scope.stopper.stop(lostError(scope.backend.noun));
    });
    this.ended = scope.stopper.stopped.then((reason) => this.#endAll(reason));
  }

  /** Starts the sandbox's own agent, and records that it is running. */
  async agent(job: AgentJob): Promise<SandboxProcess> {
    const { writer, stopper } = this.#scope;
    const agent = await this.extraAgent(job);
    writer.emit({ type: "start" });
    const state = stopper.reason === undefined ? "running" : "stopping";
    writer.update({ state, exitCode: undefined, terminal: job.terminal !== undefined });
    return agent;
  }

  /** Starts an agent whose end does not end the sandbox. */
  async extraAgent({ terminal, ...job }: AgentJob): Promise<SandboxProcess> {
    // From now on, an agent may be running with nobody to answer its questions.
    if (!terminal) this.#abilities.ask = false;
    const child = await this.#start(terminal, (env) =>
      this.#session.startAgent(
        { ...job, headless: !terminal },
        { terminal, env: { ...env, ...this.#scope.access.env } },
      ),
    );
    return { ...child, exited: child.exited.then((status) => this.#explainKill(status)) };
  }

  /** Starts a command of the user's own, which is not judged. */
  exec({ argv, env: ownEnv, cwd = ".", terminal }: ExecJob): Promise<SandboxProcess> {
    return this.#start(terminal, (env) =>
      this.#session.exec([...RUN_IN_FOLDER, cwd, ...argv], {
        terminal,
        env: { ...env, ...ownEnv },
      }),
    );
  }

  async #start(
    terminal: TerminalSize | undefined,
    launch: (env: Record<string, string>) => Promise<BoxProcess>,
  ): Promise<SandboxProcess> {
    const { request, stopper } = this.#scope;
    if (stopper.reason !== undefined) throw new SandboxError(`${request.name} is stopping.`);
    const mark = randomUUID();
    const child = await launch({ ...(terminal && this.#terminalEnv()), SANDBOX_EXEC: mark });
    this.#running.add(child.exited);
    // Output that nobody reads must not keep a stopped sandbox's host process waiting.
    const abandoned = this.ended.then(() => sleep(1000, KILLED, { ref: false }));
    return {
      ...child,
      exited: Promise.race([child.exited, abandoned]).finally(() => {
        this.#running.delete(child.exited);
      }),
      hangUp: () => {
        if (!this.#running.has(child.exited)) return;
        if (child.hangUp) child.hangUp();
        else this.#runQuietly([`${INSIDE.tools}/hang-up`, mark]);
      },
    };
  }

  #terminalEnv(): Record<string, string> {
    const env = terminalEnv(this.#scope.context.env);
    const { TERM } = this.#scope.env.variables;
    return TERM ? { ...env, TERM } : env;
  }

  async #endAll(reason: StopReason): Promise<void> {
    // After a fault nothing may run on, even for a moment.
    if (typeof reason === "number" && this.#running.size > 0) {
      const { box } = this.#session;
      const interrupted = box.interrupt?.() ?? this.#runQuietly(["/bin/sh", "-c", INTERRUPT]);
      interrupted.catch(debug.dropped("interrupt the processes"));
      const grace = sleep(GRACE_MS, undefined, { ref: false });
      await Promise.race([Promise.allSettled(this.#running), grace]);
    }
    await this.#session.close().catch(debug.dropped("close the sandbox"));
  }

  /** Names the memory limit if the agent was killed, and its sandbox was not. */
  async #explainKill(status: number): Promise<number> {
    const { settings, stopper, writer } = this.#scope;
    if (status !== KILLED || stopper.reason !== undefined) return status;
    const isSandboxUp = (await this.#runQuietly(["/bin/true"])) === 0;
    if (!isSandboxUp) await Promise.race([stopper.stopped, sleep(1000)]);
    if (stopper.reason !== undefined) return status;
    const limit = formatSize(settings.limits.memoryBytes);
    writer.notify(
      `sandbox: the agent was killed. If that was for memory, raise the limit of ${limit} with --memory.`,
    );
    return status;
  }

  /** Gives a command's exit status, or `undefined` if it could not start. */
  async #runQuietly(argv: string[]): Promise<number | undefined> {
    const starting = this.#session.exec(argv, { cwd: "/" });
    const child = await starting.catch(debug.dropped(`start ${argv[0]}`));
    if (!child) return undefined;
    child.stdin.end();
    child.stdout.resume();
    child.stderr.resume();
    return child.exited;
  }
}

function lostError(backend: string): SandboxError {
  return new SandboxError(
    `The sandbox ended under its agent: the ${backend} stopped, or the relay was killed.`,
    {
      fix: `What the agent had written is kept. Check the ${backend} with \`sandbox doctor\`, and run again.`,
      code: "SANDBOX_LOST",
    },
  );
}
