import type { ToolCall } from "../../guard/types.ts";
import { commandFieldOf } from "../../harnesses/shared/shell-arguments.ts";
import type {
  ExecutionEvidence,
  HookEvent,
  ReportedCall,
  ScriptTool,
} from "../../harnesses/types.ts";
import type { ResultSlot } from "../protocols/protocol.ts";
import { evidenceOfExecution } from "./execution-evidence.ts";
import { type AnsweredCall, hasEffects, type OpenCalls } from "./open-calls.ts";

/** How many turns in a row must look as if they ran unreported, when no result proves it. */
const LIKELY_TURNS = 3;

/** Compares the calls on the wire with what the hooks report. */
export class HookWatch {
  /** The folder that the agent's shell is in. */
  cwd: string;
  /** Whether a hook has been heard since the end of the last call that could have broken it. */
  isHookAlive = false;
  readonly #openCalls: OpenCalls;
  readonly #scriptTool: ScriptTool | undefined;
  readonly #hookedTools = new Set<string>();
  #lastStartFolder: string | undefined;
  #likelyTurns = 0;

  constructor(openCalls: OpenCalls, cwd: string, scriptTool?: ScriptTool) {
    this.#scriptTool = scriptTool;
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
    const unreported = answered
      .filter(({ open }) => !open.reported)
      .map(({ open: { call }, result }) => ({ call, evidence: this.#evidenceOf(call, result) }));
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
   * Whether a call that should have fired the hook ran. The image was proved to fire it for its
   * shell. Of another tool, a hook has to have shown that.
   */
  #evidenceOf({ tool, input, actions }: ToolCall, result: ResultSlot): ExecutionEvidence {
    if (commandFieldOf(input, actions)) return evidenceOfExecution(true, result);
    if (actions.length > 0) {
      return this.#hookedTools.has(tool) ? evidenceOfExecution(false, result) : "none";
    }
    if (typeof input !== "string" || !this.#scriptTool?.callsHookedTool(input)) return "none";
    return this.#scriptTool.evidenceOfExecution(input, result.text);
  }
}
