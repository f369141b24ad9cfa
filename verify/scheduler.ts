import { availableParallelism } from "node:os";
import { setImmediate as nextTick } from "node:timers/promises";
import type { Probes } from "../harnesses/shared/probes.ts";
import type { Target } from "../harnesses/types.ts";
import { ProbeLog, withChildren } from "./agent-run/probe-log.ts";
import type { AgentRun, AgentRunPlan, Probe, ProbeResult } from "./agent-run/types.ts";
import { USUAL_START_SECONDS } from "./agent-run/watchdog.ts";

/**
 * A group of probes that share their starts of the agent:
 * - `tools` gets one start for each model;
 * - `faults` joins the first of those;
 * - `waiting` gets its own, so that the wait for a hung guard overlaps the others;
 * - `terminal` gets the TUI.
 */
export type ProbeBatch = "tools" | "faults" | "waiting" | "terminal";

type StartAgent = (plan: AgentRunPlan) => Promise<AgentRun>;

/**
 * Runs the checks' probes in as few starts of the agent as it can. A check must add its probes to
 * a batch before its first `await`, because all batches start right after that.
 */
export class ProbeScheduler {
  readonly target: Target;
  readonly probes: Probes;
  /** A real model is asked or a file is replayed, so only plain calls of one agent can be sent. */
  readonly plainCallsOnly: boolean;
  readonly #startAgent: StartAgent;
  readonly #batches = new Map<ProbeBatch, Probe[]>();
  #batchRuns: Promise<Record<ProbeBatch, Promise<AgentRun>[]>> | undefined;
  readonly #queue: (() => void)[] = [];
  #running = 0;
  /** How many agents may run at once. Too many heavy ones would starve each other's hooks. */
  readonly #fullLimit: number;
  #limit: number;
  /** Why a plain start never came to its first call. The queued starts would fare no better. */
  #whyStuck: string | undefined;

  constructor(target: Target, live: boolean, startAgent: StartAgent) {
    this.target = target;
    this.probes = target.harness.probes ?? {};
    this.plainCallsOnly = live || this.probes.replay !== undefined;
    this.#startAgent = startAgent;
    const { startSeconds = USUAL_START_SECONDS } = this.probes;
    this.#fullLimit = Math.max(2, Math.floor((availableParallelism() * 9) / startSeconds));
    this.#limit = this.#fullLimit;
  }

  /** Adds these probes to a batch, and gives the batch's runs. */
  async runs(batch: ProbeBatch, probes: Probe[] = []): Promise<AgentRun[]> {
    this.#batches.set(batch, [...(this.#batches.get(batch) ?? []), ...probes]);
    this.#batchRuns ??= Promise.resolve().then(() => this.#startBatches());
    return Promise.all((await this.#batchRuns)[batch]);
  }

  /** The same, but gives what became of these probes and their children, in each run. */
  async send(batch: ProbeBatch, probes: Probe[]): Promise<ProbeResult[]> {
    const own = new Set(withChildren(probes));
    const runs = await this.runs(batch, probes);
    return runs.flatMap(({ results }) => results.filter(({ probe }) => own.has(probe)));
  }

  /** Starts the agent for this plan alone, after the batches. */
  async runAlone(plan: AgentRunPlan): Promise<AgentRun> {
    await this.#batchRuns;
    return this.#enqueue(plan);
  }

  #startBatches(): Record<ProbeBatch, Promise<AgentRun>[]> {
    const waitingProbes = this.#batches.get("waiting");
    const waiting = waitingProbes ? [this.#startWaiting(waitingProbes)] : [];
    const tools = this.#modelsToStart().map((model, index) => {
      const isFirst = index === 0;
      const probes = [...(this.#batches.get("tools") ?? [])];
      if (isFirst) probes.push(...(this.#batches.get("faults") ?? []));
      return this.#enqueue({ model, probes, thorough: true, askVersion: isFirst });
    });
    const terminalProbes = this.#batches.get("terminal");
    const terminal = terminalProbes ? [this.#startTerminal(terminalProbes)] : [];
    return { waiting, tools, faults: tools.slice(0, 1), terminal };
  }

  #modelsToStart(): readonly (string | undefined)[] {
    const { models = [undefined] } = this.probes;
    if (this.#batches.has("tools")) return models;
    if (this.#batches.has("faults")) return models.slice(0, 1);
    return [];
  }

  /** Lets few others run until the wait for a hung guard has begun, as nothing shortens it. */
  #startWaiting(probes: Probe[]): Promise<AgentRun> {
    this.#limit = Math.min(this.#fullLimit, availableParallelism() + 1);
    const onIdle = (): void => {
      this.#limit = this.#fullLimit;
      this.#startQueued();
    };
    return this.#enqueue({ probes, onIdle }).finally(onIdle);
  }

  /** Queues the TUI behind all other starts, because it is short. */
  async #startTerminal(probes: Probe[]): Promise<AgentRun> {
    await nextTick();
    return this.#enqueue({ probes, terminal: true });
  }

  async #enqueue(plan: AgentRunPlan): Promise<AgentRun> {
    await new Promise<void>((resolve) => {
      this.#queue.push(resolve);
      this.#startQueued();
    });
    const run = await this.#runUnlessStuck(plan);
    this.#running--;
    this.#startQueued();
    return run;
  }

  async #runUnlessStuck(plan: AgentRunPlan): Promise<AgentRun> {
    if (this.#whyStuck) {
      return Object.assign(new ProbeLog(plan).run, { problem: this.#whyStuck, stuck: true });
    }
    const run = await this.#startAgent({ model: this.probes.models?.[0], ...plan });
    const isPlainStart = !plan.setup && !plan.terminal;
    if (isPlainStart && run.stuck && !run.control.sent) this.#whyStuck = run.problem;
    return run;
  }

  #startQueued(): void {
    const free = Math.max(0, this.#limit - this.#running);
    for (const start of this.#queue.splice(0, free)) {
      this.#running++;
      start();
    }
  }
}
