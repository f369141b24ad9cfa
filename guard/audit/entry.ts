import type { Severity } from "../posture.ts";
import type { Action, ToolCall } from "../types.ts";
import type { Verdict } from "../verdict.ts";

/** What the guard records. Its texts are short and hold no secrets. */
export interface AuditEntry {
  event: "call" | "result" | "incident";
  /** The agent's id for the call. It ties a result to its call. */
  id?: string;
  tool: string;
  /** The verdict applied. */
  verdict: Verdict;
  /** The verdict that the rule called for. */
  raw: Verdict;
  rule?: string;
  severity?: Severity;
  /** What the call does, or an incident's detail. */
  call?: string;
  /** The start of what the tool returned. */
  result?: string;
}

/** One line of the audit log. */
export interface LogLine extends AuditEntry {
  version: 1;
  time: string;
  sandbox: string;
  /** The run's id. Release 0.1.0 wrote none. */
  run?: string;
  harness: string;
}

const LIMIT = 1000;

/** A call in a few words. It is cut after `clean` has run, so no half of a secret is left. */
export function summariseCall(call: ToolCall, clean: (text: string) => string): string {
  const whole = call.actions.slice(0, 20).map(describe).join("; ");
  const text =
    whole && !call.actions.some(({ kind }) => kind === "mcp")
      ? whole
      : `${whole} ${argumentsOf(call)}`;
  const short = clean(text.slice(0, LIMIT * 2).trim());
  return short.length > LIMIT || text.length > LIMIT * 2 ? `${short.slice(0, LIMIT)}…` : short;
}

function describe(action: Action): string {
  if (action.kind === "shell") return action.command.slice(0, LIMIT * 3);
  if (action.kind === "fetch") return `fetch ${action.url}`;
  if (action.kind === "mcp") return `${action.server}/${action.tool}`;
  return `${action.kind === "write" && action.deletes ? "delete" : action.kind} ${action.path}`;
}

function argumentsOf({ input }: ToolCall): string {
  try {
    return JSON.stringify(input) ?? "";
  } catch {
    return "(nested too deep to show)";
  }
}
