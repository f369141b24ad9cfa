import { describeRefusal, type Refusal, type Refused } from "./refusal.ts";

/** An agent can make up names without end, so only this many are announced. */
const MAX_NOTICES = 20;
const RECENT_MS = 2000;

export interface RefusalListeners {
  /** Takes a line for the user, once for each host and reason. */
  notify(line: string): void;
  /** Hears of every refusal. */
  report?(refusal: Refusal): void;
  /** Hosts that the agent's own program asks once. The user hears only of a second try. */
  expected?: readonly string[];
}

/** Tells the user and the sandbox's programs what was refused. */
export class RefusalLog {
  readonly #sandbox: string;
  readonly #listeners: RefusalListeners;
  readonly #announced = new Set<string>();
  /** The expected hosts that have not been asked yet. */
  readonly #expected: Set<string>;
  #recent: { message: string; time: number }[] = [];

  constructor(sandbox: string, listeners: RefusalListeners) {
    this.#sandbox = sandbox;
    this.#listeners = listeners;
    this.#expected = new Set(listeners.expected);
  }

  /** Records a refusal, and returns the line for the client. */
  add(refused: Refused): string {
    const refusal = describeRefusal(refused, this.#sandbox);
    const { host, message } = refusal;
    this.#listeners.report?.(refusal);
    this.#recent = [...this.#recent.slice(-4), { message, time: Date.now() }];
    if (!this.#expected.delete(host)) this.#announce(message);
    return message;
  }

  /** The lines of the last moment that no client has asked for yet. */
  takeRecent(): string {
    const recent = this.#recent.splice(0).filter(({ time }) => Date.now() - time < RECENT_MS);
    return [...new Set(recent.map(({ message }) => `${message}\n`))].join("");
  }

  #announce(message: string): void {
    if (this.#announced.has(message) || this.#announced.size > MAX_NOTICES) return;
    this.#announced.add(message);
    if (this.#announced.size <= MAX_NOTICES) this.#listeners.notify(message);
    else this.#listeners.notify("sandbox refused more hosts, not shown here.");
  }
}
