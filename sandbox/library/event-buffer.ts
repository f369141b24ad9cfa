import type { RunEvent } from "../state/events.ts";

/** An agent can cause events without end. Past this many, the older half is dropped. */
const MAX_EVENTS = 200_000;

/** Keeps a run's events, so that any number of readers can each start at the beginning. */
export class EventBuffer implements AsyncIterable<RunEvent> {
  #events: RunEvent[] = [];
  #dropped = 0;
  /** The readers that have read all, and wait for more. */
  #waiting: (() => void)[] = [];

  push(event: RunEvent): void {
    if (this.#events.push(event) > MAX_EVENTS) {
      this.#events = this.#events.slice(MAX_EVENTS / 2);
      this.#dropped += MAX_EVENTS / 2;
    }
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<RunEvent> {
    for (let next = 0; ; ) {
      next = Math.max(next, this.#dropped);
      const event = this.#events[next - this.#dropped];
      if (!event) {
        await new Promise<void>((wake) => this.#waiting.push(wake));
        continue;
      }
      yield event;
      if (event.type === "end") return;
      next++;
    }
  }
}
