import * as z from "zod";
import type { Decision } from "../../guard/types.ts";
import { sessionIdField } from "../shared/fields.ts";
import type { HookEvent, HookReply, Hooks } from "../types.ts";

const toolPayload = z.object({
  toolName: z.string(),
  toolArgs: z.unknown(),
  toolResult: z.unknown().optional(),
  /** What a failed tool printed. */
  error: z.unknown().optional(),
  cwd: z.string().optional(),
});

const TOOL_EVENTS = ["preToolUse", "postToolUse", "postToolUseFailure"];

/**
 * The policy file starts each hook with `exec`, so no shell comes between that a variable could
 * divert.
 */
export const hooks: Hooks = {
  configFile: "/etc/github-copilot/policy.d/50-sandbox.json",
  tier: "managed",
  requiredEvents: ["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop"],
  parse,
  reply,
};

/** Reads a payload, which names neither its event nor the call's id. */
function parse(event: string, payload: unknown): HookEvent {
  // Other events come from subagents too, each with an id of its own.
  if (event === "sessionStart") {
    return { stage: "other", sessionId: sessionIdField(payload, "sessionId") };
  }
  if (!TOOL_EVENTS.includes(event)) return { stage: "other" };
  const { toolName, toolArgs, toolResult, error, cwd } = toolPayload.parse(payload);
  // Earlier versions send the arguments as JSON text. A patch is plain text in all.
  const input =
    typeof toolArgs === "string" && toolArgs.startsWith("{") ? JSON.parse(toolArgs) : toolArgs;
  const call = { tool: toolName, input, cwd };
  return event === "preToolUse"
    ? { stage: "before", call }
    : { stage: "after", call, result: toolResult ?? error };
}

/**
 * An allowed call gets silence: the answer "allow" would also skip Copilot's own permission prompt.
 */
function reply(decision: Decision): HookReply {
  if (decision.verdict === "allow") return { exitCode: 0 };
  const permissionDecision = decision.verdict === "ask" ? "ask" : "deny";
  const answer =
    decision.verdict === "mask"
      ? { modifiedArgs: decision.input }
      : { permissionDecision, permissionDecisionReason: decision.reason };
  return { exitCode: 0, stdout: JSON.stringify(answer) };
}
