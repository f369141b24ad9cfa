import type { ToolCall } from "../../guard/types.ts";
import type { HookEvent } from "../../harnesses/types.ts";
import type { ResultSlot } from "../protocols/protocol.ts";
import type { OpenCall, OpenCalls } from "./open-calls.ts";
import { commandFieldOf } from "./shell-fields.ts";
import { type CallKind, namesHookedTool, signOfRunning } from "./signs.ts";

/** How many turns in a row must look as if they ran unreported, when no result proves it. */
const LIKELY_TURNS = 3;

/** Compares the calls on the wire with what the hooks report. */
export class HookWatch {
  /** Where the agent's shell stands. */
  cwd: string;
  readonly #open: OpenCalls;
  readonly #hookedTools = new Set<string>();
  #lastStart: string | undefined;
  #likelyTurns = 0;

  constructor(open: OpenCalls, cwd: string) {
    this.#open = open;
    this.cwd = cwd;
  }

  saw(event: HookEvent): void {
    if (event.stage === "other") return;
    const { id, cwd } = event.call;
    if (event.stage === "after") {
      // Only a call that ends in another folder than it began in has moved the shell for the calls after it.
      if (cwd && this.#lastStart && cwd !== this.#lastStart) this.cwd = cwd;
      return;
    }
    this.#lastStart = cwd;
    this.#likelyTurns = 0;
    const named = id ? this.#open.get(id) : undefined;
    // A call that named no folder shows where the shell stands, even after a move that no hook reported.
    if (cwd && named?.call.cwd === this.cwd) this.cwd = cwd;
    // Some hooks give no id, and code mode gives nested calls ids of their own: such an event vouches for all.
    for (const open of named ? [named] : this.#open.all()) {
      open.reported = true;
      if (open === named || open.call.tool === event.call.tool)
        this.#hookedTools.add(open.call.tool);
    }
  }

  /** Takes the new results of one request, and gives a call that ran with no hook, once that is beyond doubt. */
  findUnreported(answered: [OpenCall, ResultSlot][]): ToolCall | undefined {
    const signs = answered.flatMap(([{ call, reported }, result]) => {
      const kind = reported ? undefined : this.#kindOf(call);
      return kind ? [{ call, sign: signOfRunning(kind, call.input, result) }] : [];
    });
    const likely = signs.find(({ sign }) => sign === "likely");
    if (likely && ++this.#likelyTurns >= LIKELY_TURNS) return likely.call;
    return signs.find(({ sign }) => sign === "ran")?.call;
  }

  /** The image was proved to fire the hook for its shell. Of another tool that is known only once it has. */
  #kindOf(call: ToolCall): CallKind | undefined {
    if (commandFieldOf(call, call.actions)) return "command";
    if (call.actions.length > 0) return this.#hookedTools.has(call.tool) ? "other" : undefined;
    return typeof call.input === "string" && namesHookedTool(call.input) ? "script" : undefined;
  }
}
