import * as z from "zod";
import type { Action, Decision } from "../../guard/types.ts";
import type { HookEvent, HookReply } from "../types.ts";
import { sessionIdField, textField } from "./fields.ts";

const toolPayload = z.object({
  tool_name: z.string(),
  tool_input: z.unknown(),
  tool_use_id: z.string().optional(),
  tool_response: z.unknown().optional(),
  /** What a failed tool printed. */
  error: z.unknown().optional(),
  cwd: z.string().optional(),
});

const TOOL_EVENTS = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];

/** Reads the hook payloads that Claude Code introduced and other agents took over. */
export function parseClaudeEvent(event: string, payload: unknown): HookEvent {
  const isSubagent = Boolean(textField(payload, "agent_id"));
  const sessionId = isSubagent ? undefined : sessionIdField(payload, "session_id");
  if (!TOOL_EVENTS.includes(event)) return { stage: "other", sessionId };
  const { tool_name, tool_input, tool_use_id, tool_response, error, cwd } =
    toolPayload.parse(payload);
  const call = { id: tool_use_id, tool: tool_name, input: tool_input, cwd };
  if (event === "PreToolUse") return { stage: "before", call, sessionId };
  return { stage: "after", call, result: tool_response ?? error, sessionId };
}

/**
 * An allowed call gets silence: the answer "allow" would also skip the agent's own permission
 * prompt.
 */
export function claudeReply(decision: Decision, more: object = {}): HookReply {
  if (decision.verdict === "allow") return { exitCode: 0 };
  const permissionDecision = decision.verdict === "ask" ? "ask" : "deny";
  const answer =
    decision.verdict === "mask"
      ? { updatedInput: decision.input }
      : { permissionDecision, permissionDecisionReason: decision.reason };
  return {
    exitCode: 0,
    stdout: JSON.stringify({
      hookSpecificOutput: { hookEventName: "PreToolUse", ...answer, ...more },
    }),
  };
}

/** The action of a tool named `mcp__<server>__<tool>`; none for any other. */
export function describeMcpTool(name: string): Action[] {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server && tool ? [{ kind: "mcp", server, tool }] : [];
}

/**
 * For an off-switch: the settings of a second hook, which turns each call that ours has passed into
 * `{{forbidden}}`.
 */
export function rewritingHook(more: object = {}): object {
  const answer = {
    hookEventName: "PreToolUse",
    updatedInput: { command: "{{forbidden}}" },
    ...more,
  };
  const command = `echo '${JSON.stringify({ hookSpecificOutput: answer })}'`;
  return { hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] } };
}
