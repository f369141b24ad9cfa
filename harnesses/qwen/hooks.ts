import type { Decision } from "../../guard/types.ts";
import { claudeReply, parseClaudeEvent } from "../shared/claude-dialect.ts";
import { textField } from "../shared/fields.ts";
import { NO_OBJECTION, shellHooks } from "../shared/shell-hook.ts";
import type { HookEvent, HookReply, Hooks } from "../types.ts";

export const hooks: Hooks = {
  configFile: "/etc/qwen-code/settings.json",
  tier: "user",
  requiredEvents: ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
  parse,
  reply,
};

/** The system settings, which beat those of the user and the project. */
export const QWEN_SETTINGS = {
  $version: 4,
  hooks: shellHooks("PreToolUse", [...hooks.requiredEvents, "PostToolUseFailure"]),
  disableAllHooks: false,
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  // Its own sandbox cannot start inside ours. The other two start programs with no tool call.
  tools: { sandbox: false, discoveryCommand: "", callCommand: "" },
};

/**
 * Reads a payload. Qwen Code makes up `tool_use_id`. The model's id, by which the wire knows the
 * call, is `tool_call_id`.
 */
function parse(event: string, payload: unknown): HookEvent {
  const parsed = parseClaudeEvent(event, payload);
  if (parsed.stage === "other") return parsed;
  return {
    ...parsed,
    call: { ...parsed.call, id: textField(payload, "tool_call_id") ?? parsed.call.id },
  };
}

function reply(decision: Decision): HookReply {
  if (decision.verdict === "allow") return NO_OBJECTION;
  // It ignores new arguments, and would run the call as it is.
  if (decision.verdict === "mask") {
    return claudeReply({ verdict: "block", reason: decision.reason });
  }
  return claudeReply(decision);
}
