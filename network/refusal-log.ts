import { describeRefusal, type Refusal, type Refused } from "./refusal.ts";

/** An agent can make up names without end. Past this many, they are refused without being kept. */
const MAX_KEPT = 200;
const MAX_NOTICES = 20;
const RECENT_MS = 2000;

export interface Listeners {
  /** A line for the user, once for each host. Under a full-screen agent, hold it back until the agent exits. */
  notify(line: string): void;
  /** Hears of every refusal. */
  report?(refusal: Refusal): void;
  /** Hosts that the agent's own program asks once. The user did not cause that, and hears only of a second try. */
  expected?: readonly string[];
}

/** What one sandbox was refused. */
export class RefusalLog {
  readonly #sandbox: string;
  readonly #listeners: Listeners;
  readonly #kept = new Map<string, Refusal & { count: number }>();
  #untold: { message: string; time: number }[] = [];

  constructor(sandbox: string, listeners: Listeners) {
    this.#sandbox = sandbox;
    this.#listeners = listeners;
  }

  /** Returns the line for the client. */
  add(refused: Refused): string {
    const refusal = describeRefusal(refused, this.#sandbox);
    const { message } = refusal;
    this.#listeners.report?.(refusal);
    this.#untold = [...this.#untold.slice(-4), { message, time: Date.now() }];
    const known = this.#kept.get(message);
    const isExpected = this.#listeners.expected?.includes(refusal.host);
    if (known) {
      if (++known.count === 2 && isExpected) this.#listeners.notify(message);
    } else if (this.#kept.size < MAX_KEPT) {
      this.#kept.set(message, { ...refusal, count: 1 });
      if (this.#kept.size <= MAX_NOTICES && !isExpected) this.#listeners.notify(message);
      if (this.#kept.size === MAX_NOTICES + 1)
        this.#listeners.notify("sandbox refused more hosts, not shown here.");
    }
    return message;
  }

  all(): (Refusal & { count: number })[] {
    return [...this.#kept.values()];
  }

  /** The lines of the last moment that no client has asked for yet. */
  takeRecent(): string {
    const recent = this.#untold.splice(0).filter(({ time }) => Date.now() - time < RECENT_MS);
    return [...new Set(recent.map(({ message }) => `${message}\n`))].join("");
  }
}
