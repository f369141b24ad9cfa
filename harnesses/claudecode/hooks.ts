import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import type { HookEvent } from "../types.ts";

/** Older versions send no second report, so the failures that wait for one must be bounded. */
const MAX_REMEMBERED = 20;
const recentFailures: { id?: string; repeatedAs: string }[] = [];

/**
 * Reads Claude Code's hook payloads. 2.1.156 reports a failed tool with `PostToolUseFailure` alone.
 * 2.1.358 repeats the same output in `PostToolUse`, which is dropped so that it raises no second
 * alert.
 */
export function parseClaudeCodeEvent(name: string, payload: unknown): HookEvent {
  const event = parseClaudeEvent(name, payload);
  if (event.stage !== "after") return event;
  const { call, result, sessionId } = event;
  if (name === "PostToolUseFailure") {
    recentFailures.push({ id: call.id, repeatedAs: `Error: ${result}` });
    if (recentFailures.length > MAX_REMEMBERED) recentFailures.shift();
    return event;
  }
  const isRepeat = recentFailures.some(
    ({ id, repeatedAs }) => id === call.id && repeatedAs === result,
  );
  return isRepeat ? { stage: "other", sessionId } : event;
}
