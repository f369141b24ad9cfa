import { availableParallelism, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../common/errors.ts";

export const USUAL_START_SECONDS = 3;

/** Ends the wait for an agent that takes no step. Output is no step, as it can go on for ever. */
export class AgentWatchdog {
  #timeoutMs: number;
  #timer: NodeJS.Timeout;
  #aborted: AgentStuckError | undefined;
  /** The `reject` of each wait that is under way. */
  readonly #waits = new Set<(error: Error) => void>();

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
    this.#timer = this.#startTimer();
  }

  /** Waits for `work`, and throws `AgentStuckError` when the time runs out. */
  watch<Result>(work: Promise<Result>): Promise<Result> {
    this.noteProgress();
    return new Promise((resolve, reject) => {
      this.#waits.add(reject);
      work.then(resolve, reject).finally(() => this.#waits.delete(reject));
      if (this.#aborted) reject(this.#aborted);
    });
  }

  /** Waits for `work`, but never so long that the agent would count as hung. */
  waitBriefly(work: Promise<void>): Promise<void> {
    return Promise.race([work, sleep(this.#timeoutMs / 3, undefined, { ref: false })]);
  }

  noteProgress(): void {
    this.#timer.refresh();
  }

  /** Cuts the time-out to a quarter. */
  hurry(): void {
    this.stop();
    this.#timeoutMs /= 4;
    this.#timer = this.#startTimer();
  }

  /** Ends the current waits, and every later one. */
  abort(): void {
    this.#aborted = new AgentStuckError("the check was aborted");
    this.#endWaits(this.#aborted);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #startTimer(): NodeJS.Timeout {
    const message = `the agent hung: it took no step in ${Math.round(this.#timeoutMs / 1000)} s`;
    return setTimeout(() => this.#endWaits(new AgentStuckError(message)), this.#timeoutMs);
  }

  #endWaits(error: AgentStuckError): void {
    for (const reject of this.#waits) reject(error);
  }
}

/** How long an agent may go without a step. It grows up to threefold with the machine's load. */
export function stepTimeoutMs(startSeconds = USUAL_START_SECONDS, live = false): number {
  const [load = 0] = loadavg();
  const loadFactor = Math.min(3, Math.max(1, load / availableParallelism() / 2));
  const modelSeconds = live ? 120 : 12;
  return (modelSeconds + 6 * startSeconds) * 1000 * loadFactor;
}

/** The agent did something that another try would only repeat, at length. */
export class AgentStuckError extends SandboxError {}
