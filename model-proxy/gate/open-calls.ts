import type { ToolCall } from "../../guard/types.ts";
import type { ResultSlot, WireCall } from "../protocols/protocol.ts";

/** A call that the agent was given, and has not answered yet. */
export interface OpenCall {
  call: ToolCall;
  /** How many results its conversation had by then. None of those is its own, whatever its id. */
  earlierResults: number;
  /** Whether a hook has reported it before it ran. */
  reported: boolean;
  /** Whether a hook has reported its end, or has blocked it. */
  ended: boolean;
  /** To tell the model in its result. */
  note?: string;
}

export interface AnsweredCall {
  open: OpenCall;
  result: ResultSlot;
}

/** Calls that are never answered, as after an interrupt, are forgotten past this many. */
const MAX_OPEN_CALLS = 256;

/** The calls between the model's reply and the agent's next request. */
export class OpenCalls {
  readonly #calls = new Map<string, OpenCall>();

  /** Whether one of them has a note for its result. */
  get hasNote(): boolean {
    return this.matching(undefined).some(({ note }) => note);
  }

  add(call: ToolCall, earlierResults: number): OpenCall {
    const open = { call, earlierResults, reported: false, ended: false };
    this.#calls.set(keyOf(call), open);
    const [oldest = ""] = this.#calls.keys();
    if (this.#calls.size > MAX_OPEN_CALLS) this.#calls.delete(oldest);
    return open;
  }

  /**
   * The calls that a hook event with this id may be about. Some hooks give no id, and code mode
   * gives nested calls ids of their own: such an event may be about any of them.
   */
  matching(id: string | undefined): OpenCall[] {
    const named = this.#calls.get(id ?? "");
    return named ? [named] : [...this.#calls.values()];
  }

  /** Closes the calls that a request's results answer. Old results, as on resuming, answer none. */
  close(results: readonly ResultSlot[]): AnsweredCall[] {
    return results.flatMap((result, index) => {
      const key = result.call ? keyOf(result.call) : (result.id ?? "");
      const open = this.#calls.get(key);
      if (!open) return [];
      // A request that builds on a stored response holds only new results, and none of their calls.
      if (result.call && index < open.earlierResults) return [];
      this.#calls.delete(key);
      return [{ open, result }];
    });
  }
}

/** Whether a call could change a file or start a process. Free text may be a script that does. */
export function hasEffects({ input, actions }: ToolCall): boolean {
  return (
    typeof input === "string" || actions.some(({ kind }) => kind !== "read" && kind !== "fetch")
  );
}

function keyOf({ id, tool, input }: WireCall): string {
  return id || JSON.stringify([tool, input]);
}
