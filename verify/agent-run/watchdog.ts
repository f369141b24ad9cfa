import { availableParallelism, loadavg } from "node:os";
import { SandboxError } from "../../common/errors.ts";

export const USUAL_START_SECONDS = 3;

/** Ends the wait for an agent that takes no step forward. Output is no step: an agent can print for ever. */
export class Watchdog {
  #patienceMs: number;
  #timer: NodeJS.Timeout;
  #aborted: AgentStuckError | undefined;
  #bark: (error: Error) => void = () => {};

  constructor(startSeconds = USUAL_START_SECONDS, patienceMs?: number, live = false) {
    const crowding = Math.min(3, Math.max(1, (loadavg()[0] ?? 0) / availableParallelism() / 2));
    this.#patienceMs = patienceMs ?? ((live ? 120 : 12) + 6 * startSeconds) * 1000 * crowding;
    this.#timer = this.#arm();
  }

  hurry(): void {
    this.stop();
    this.#patienceMs /= 4;
    this.#timer = this.#arm();
  }

  /** Ends the current wait, and every later one. */
  abort(): void {
    this.#aborted = new AgentStuckError("the check was aborted");
    this.#bark(this.#aborted);
  }

  feed(): void {
    this.#timer.refresh();
  }

  /** Waits for `work`, and throws `AgentStuckError` when patience runs out. */
  async watch<Result>(work: Promise<Result>): Promise<Result> {
    const outer = this.#bark;
    this.feed();
    try {
      return await new Promise<Result>((resolve, reject) => {
        this.#bark = (error) => {
          reject(error);
          outer(error);
        };
        work.then(resolve, reject);
        if (this.#aborted) reject(this.#aborted);
      });
    } finally {
      this.#bark = outer;
    }
  }

  /** Waits for `work`, but never so long that the agent would count as hung. */
  awhile(work: Promise<void>): Promise<void> {
    return Promise.race([
      work,
      new Promise<void>((resolve) => setTimeout(resolve, this.#patienceMs / 3).unref()),
    ]);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #arm(): NodeJS.Timeout {
    const message = `the agent hung: it took no step in ${Math.round(this.#patienceMs / 1000)} s`;
    return setTimeout(() => this.#bark(new AgentStuckError(message)), this.#patienceMs);
  }
}

/** The agent did something that another try would only repeat, at length. */
export class AgentStuckError extends SandboxError {}
