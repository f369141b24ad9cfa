import * as z from "zod";
import type { Decision } from "../../guard/types.ts";
import { sessionIdField, textField } from "../shared/fields.ts";
import type { HookEvent, HookReply, Hooks } from "../types.ts";

export const hooks: Hooks = {
  configFile: "/etc/vibe/hooks.toml",
  tier: "managed",
  requiredEvents: ["pre_tool", "post_tool", "post_agent"],
  parse,
  reply,
};

const toolPayload = z.object({
  tool_name: z.string(),
  tool_input: z.unknown(),
  tool_call_id: z.string().optional(),
  tool_output_text: z.unknown().optional(),
  tool_error: z.unknown().optional(),
  cwd: z.string().optional(),
});

function parse(event: string, payload: unknown): HookEvent {
  const isSubagent = Boolean(textField(payload, "parent_session_id"));
  const sessionId = isSubagent ? undefined : sessionIdField(payload, "session_id");
  if (event !== "pre_tool" && event !== "post_tool") return { stage: "other", sessionId };
  const { tool_name, tool_input, tool_call_id, tool_output_text, tool_error, cwd } =
    toolPayload.parse(payload);
  const call = { id: tool_call_id, tool: tool_name, input: tool_input, cwd };
  if (event === "pre_tool") return { stage: "before", call, sessionId };
  return { stage: "after", call, result: tool_output_text || tool_error || "", sessionId };
}

/** Puts a decision in Vibe's words. A hook cannot make Vibe ask, so "ask" denies. */
function reply(decision: Decision): HookReply {
  if (decision.verdict === "allow") return { exitCode: 0 };
  const answer =
    decision.verdict === "mask"
      ? { hook_specific_output: { tool_input: decision.input } }
      : { decision: "deny", reason: decision.reason };
  return { exitCode: 0, stdout: JSON.stringify(answer) };
}
