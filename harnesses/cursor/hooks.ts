import type { Decision } from "../../guard/types.ts";
import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import { field, textField } from "../shared/fields.ts";
import { statusHook } from "../shared/status-dialect.ts";
import type { HookEvent, HookReply, Hooks } from "../types.ts";

/**
 * `preToolUse` comes before every tool, so the hooks for single kinds of tool would judge each call
 * twice.
 */
export const hooks: Hooks = {
  configFile: "/etc/cursor/hooks.json",
  tier: "managed",
  requiredEvents: ["sessionStart", "preToolUse", "postToolUse"],
  parse,
  reply,
};

/**
 * The enterprise hooks, whose denial beats every other. With `failClosed`, a crash or silence
 * blocks too.
 */
export const CURSOR_SETTINGS = {
  version: 1,
  hooks: Object.fromEntries(
    [...hooks.requiredEvents, "postToolUseFailure"].map((event) => [
      event,
      [
        {
          type: "command",
          command: statusHook(event, "preToolUse"),
          timeout: 60,
          failClosed: event === "preToolUse",
        },
      ],
    ]),
  ),
};

/** Reads a payload as Claude Code's. Cursor's `cwd` is empty for a call in the project's folder. */
function parse(event: string, payload: unknown): HookEvent {
  const renamed = {
    cwd: textField(payload, "cwd") || undefined,
    tool_response: field(payload, "tool_output"),
    error: field(payload, "error_message"),
    session_id: field(payload, "conversation_id"),
  };
  return parseClaudeEvent(event.replace(/^p/, "P"), { ...Object(payload), ...renamed });
}

/** Allows or denies a call. Cursor does not act on "ask" at this event. */
function reply(decision: Decision): HookReply {
  const answer =
    decision.verdict === "allow"
      ? { permission: "allow" }
      : { permission: "deny", user_message: decision.reason, agent_message: decision.reason };
  return { exitCode: 0, stdout: JSON.stringify(answer) };
}
