import type { ToolCall } from "../../guard/types.ts";
import type { ResultSlot, WireCall } from "../protocols/protocol.ts";

/** A call that the agent was given, and has not answered yet. */
export interface OpenCall {
  call: ToolCall;
  /** How many results its conversation had by then. None of those is its own, even with the same id. */
  earlierResults: number;
  /** Whether a hook has reported it. */
  reported: boolean;
}

/** Calls that are never answered, as after an interrupt, are forgotten oldest first. */
const LIMIT = 256;

/** The calls between the model's reply and the agent's next request. */
export class OpenCalls {
  readonly #calls = new Map<string, OpenCall>();

  add(call: ToolCall, earlierResults: number): void {
    this.#calls.set(keyOf(call), { call, earlierResults, reported: false });
    const [oldest] = this.#calls.keys();
    if (oldest !== undefined && this.#calls.size > LIMIT) this.#calls.delete(oldest);
  }

  get(id: string): OpenCall | undefined {
    return this.#calls.get(id);
  }

  all(): OpenCall[] {
    return [...this.#calls.values()];
  }

  /** Closes the calls that a request's results answer. Old results, as in a resumed session, answer none. */
  close(results: readonly ResultSlot[]): [OpenCall, ResultSlot][] {
    return results.flatMap((result, index): [OpenCall, ResultSlot][] => {
      const key = result.call ? keyOf(result.call) : (result.id ?? "");
      const open = this.#calls.get(key);
      // A request that builds on a stored response holds only new results, and none of their calls.
      if (!open || (result.call && index < open.earlierResults)) return [];
      this.#calls.delete(key);
      return [[open, result]];
    });
  }
}

function keyOf({ id, tool, input }: WireCall): string {
  return id || JSON.stringify([tool, input]);
}
