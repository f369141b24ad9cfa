import type { ToolCall } from "../../guard/types.ts";
import type { HookEvent, ReportedCall } from "../../harnesses/types.ts";
import { type CallKind, evidenceOfExecution, namesHookedTool } from "./execution-evidence.ts";
import { type AnsweredCall, hasEffects, type OpenCalls } from "./open-calls.ts";
import { commandFieldOf } from "./shell-fields.ts";

/** How many turns in a row must look as if they ran unreported, when no result proves it. */
const LIKELY_TURNS = 3;

/** Compares the calls on the wire with what the hooks report. */
export class HookWatch {
  /** The folder that the agent's shell is in. */
  cwd: string;
  /** Whether a hook has been heard since the end of the last call that could have broken it. */
  isHookAlive = false;
  readonly #openCalls: OpenCalls;
  readonly #hookedTools = new Set<string>();
  #lastStartFolder: string | undefined;
  #likelyTurns = 0;

  constructor(openCalls: OpenCalls, cwd: string) {
    this.#openCalls = openCalls;
    this.cwd = cwd;
  }

  saw(event: HookEvent): void {
    this.isHookAlive = true;
    if (event.stage === "before") this.#sawStart(event.call);
    if (event.stage === "after") this.#sawEnd(event.call);
  }

  /** Takes the new results of one request, and gives a call that surely ran with no hook. */
  findUnreported(answered: readonly AnsweredCall[]): ToolCall | undefined {
    if (answered.some(({ open }) => hasEffects(open.call) && !open.ended)) this.isHookAlive = false;
    const unreported = answered.flatMap(({ open: { call, reported }, result }) => {
      const kind = this.#kindOf(call);
      if (reported || !kind) return [];
      return [{ call, evidence: evidenceOfExecution(kind, call.input, result) }];
    });
    const likely = unreported.find(({ evidence }) => evidence === "likely");
    if (likely) this.#likelyTurns++;
    if (likely && this.#likelyTurns >= LIKELY_TURNS) return likely.call;
    return unreported.find(({ evidence }) => evidence === "ran")?.call;
  }

  #sawStart({ id, tool, cwd }: ReportedCall): void {
    this.#lastStartFolder = cwd;
    this.#likelyTurns = 0;
    for (const open of this.#openCalls.matching(id)) {
      const isNamed = Boolean(id) && open.call.id === id;
      open.reported = true;
      if (isNamed || open.call.tool === tool) this.#hookedTools.add(open.call.tool);
      // A call that named no folder shows where the shell is, even after a move that no hook saw.
      if (isNamed && cwd && open.call.cwd === this.cwd) this.cwd = cwd;
    }
  }

  #sawEnd({ id, cwd }: ReportedCall): void {
    // Only a call that ends in another folder than it began in has moved the shell.
    if (cwd && this.#lastStartFolder && cwd !== this.#lastStartFolder) this.cwd = cwd;
    // With no id to go by, each event ends one call, the oldest first.
    const open = this.#openCalls.matching(id).find(({ reported, ended }) => reported && !ended);
    if (open) open.ended = true;
  }

  /**
   * The image was proved to fire the hook for its shell. Of another tool, a hook has to show it.
   */
  #kindOf(call: ToolCall): CallKind | undefined {
    if (commandFieldOf(call, call.actions)) return "command";
    if (call.actions.length > 0) return this.#hookedTools.has(call.tool) ? "other" : undefined;
    if (typeof call.input === "string" && namesHookedTool(call.input)) return "script";
    return undefined;
  }
}
