import { INSIDE } from "../../common/inside.ts";
import type { Decision } from "../../guard/types.ts";
import type { HookReply } from "../types.ts";

/** For agents that take exit status 2 as a denial, and can neither ask nor rewrite a call. */
export function statusReply(decision: Decision): HookReply {
  return decision.verdict === "allow"
    ? { exitCode: 0 }
    : { exitCode: 2, stderr: `${decision.reason}\n` };
}

/**
 * The shell command of an event's hook. They run the call after any other status, so a killed
 * `gate` ends in 2 too.
 */
export function statusHook(event: string, gate: string): string {
  return `${INSIDE.tools}/hook ${event} ${event === gate ? "|| exit 2" : "notify"}`;
}
