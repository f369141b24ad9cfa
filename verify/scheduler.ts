import { availableParallelism } from "node:os";
import { setImmediate as nextTick } from "node:timers/promises";
import type { Probes } from "../harnesses/shared/probes.ts";
import type { Target } from "../harnesses/types.ts";
import { ProbeLog } from "./agent-run/probe-log.ts";
import type { AgentRun, AgentRunPlan, Probe, ProbeResult } from "./agent-run/types.ts";
import { USUAL_START_SECONDS } from "./agent-run/watchdog.ts";

/**
 * Starts of the agent that checks share:
 * - `tools`: one for each model;
 * - `faults`: the first of those;
 * - `waiting`: one of its own, so that the wait for a hung guard overlaps the others;
 * - `terminal`: the TUI.
 */
export type Batch = "tools" | "faults" | "waiting" | "terminal";

/** Where the checks run their probes. What they ask of one lane before their first `await` shares its start. */
export class ProbeScheduler {
  readonly target: Target;
  readonly probes: Probes;
  /** A real model is asked in words, or a file is replayed: only plain calls of one agent can be sent. */
  readonly scripted: boolean;
  readonly #run: (plan: AgentRunPlan) => Promise<AgentRun>;
  readonly #asked = new Map<Batch, Probe[]>();
  #shared: Promise<Map<Batch, Promise<AgentRun>[]>> | undefined;
  readonly #queue: (() => void)[] = [];
  #running = 0;
  /** Too many heavy agents at once would starve each other's hooks. */
  readonly #most: number;
  #limit: number;
  /** Why a plain start never came to its first call. The starts that are still queued would fare no better. */
  #stuck: string | undefined;

  constructor(target: Target, live: boolean, run: (plan: AgentRunPlan) => Promise<AgentRun>) {
    this.target = target;
    this.probes = target.harness.probes ?? {};
    this.scripted = live || this.probes.replay !== undefined;
    this.#run = run;
    const { startSeconds = USUAL_START_SECONDS } = this.probes;
    this.#most = Math.max(2, Math.floor((availableParallelism() * 9) / startSeconds));
    this.#limit = this.#most;
  }

  /** The lane's runs, with these probes among theirs. */
  async runs(lane: Batch, probes: Probe[] = []): Promise<AgentRun[]> {
    this.#asked.set(lane, [...(this.#asked.get(lane) ?? []), ...probes]);
    this.#shared ??= Promise.resolve().then(() => this.#startShared());
    return Promise.all((await this.#shared).get(lane) ?? []);
  }

  /** What became of these probes and their children, in each of the lane's runs. */
  async send(lane: Batch, probes: Probe[]): Promise<ProbeResult[]> {
    const own = new Set(probes.flatMap((probe) => [probe, ...(probe.children ?? [])]));
    return (await this.runs(lane, probes)).flatMap(({ seen }) =>
      seen.filter(({ probe }) => own.has(probe)),
    );
  }

  /** A start of its own. */
  async alone(plan: AgentRunPlan): Promise<AgentRun> {
    await this.#shared;
    return this.#inTurn(plan);
  }

  #startShared(): Map<Batch, Promise<AgentRun>[]> {
    const { models = [undefined] } = this.probes;
    const [tools, faults, waiting, terminal] = (
      ["tools", "faults", "waiting", "terminal"] as const
    ).map((lane) => this.#asked.get(lane));
    const slow = waiting ? [this.#startFirst(waiting)] : [];
    const main = models.slice(0, tools ? undefined : faults ? 1 : 0).map((model, index) => {
      const probes = [...(tools ?? []), ...((index === 0 && faults) || [])];
      return this.#inTurn({ model, probes, thorough: true, askVersion: index === 0 });
    });
    return new Map([
      ["waiting", slow],
      ["tools", main],
      ["faults", main.slice(0, 1)],
      // It is short, so it goes last.
      [
        "terminal",
        terminal ? [nextTick().then(() => this.#inTurn({ probes: terminal, terminal: true }))] : [],
      ],
    ]);
  }

  /** Nothing shortens the wait for a hung guard, so few others run until that wait has begun. */
  #startFirst(probes: Probe[]): Promise<AgentRun> {
    this.#limit = Math.min(this.#most, availableParallelism() + 1);
    const onIdle = (): void => {
      this.#limit = this.#most;
      this.#admit();
    };
    return this.#inTurn({ probes, onIdle }).finally(onIdle);
  }

  async #inTurn(plan: AgentRunPlan): Promise<AgentRun> {
    await new Promise<void>((resolve) => {
      this.#queue.push(resolve);
      this.#admit();
    });
    const trial = this.#stuck
      ? Object.assign(new ProbeLog(plan).run, { problem: this.#stuck, stuck: true })
      : await this.#run({ model: this.probes.models?.[0], ...plan });
    if (trial.stuck && !trial.control.sent && !plan.setup && !plan.terminal)
      this.#stuck = trial.problem;
    this.#running--;
    this.#admit();
    return trial;
  }

  #admit(): void {
    for (const start of this.#queue.splice(0, Math.max(0, this.#limit - this.#running))) {
      this.#running++;
      start();
    }
  }
}
