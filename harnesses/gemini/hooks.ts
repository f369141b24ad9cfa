import type { Decision } from "../../guard/types.ts";
import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import { NO_OBJECTION, shellHooks } from "../shared/shell-hook.ts";
import type { HookReply, Hooks } from "../types.ts";

const CLAUDE_NAMES: Readonly<Record<string, string>> = {
  BeforeTool: "PreToolUse",
  AfterTool: "PostToolUse",
};

export const hooks: Hooks = {
  configFile: "/etc/gemini-cli/settings.json",
  tier: "user",
  requiredEvents: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
  parse: (event, payload) => parseClaudeEvent(CLAUDE_NAMES[event] ?? "", payload),
  reply,
};

/** The system settings, which beat those of the user and the project. */
export const GEMINI_SETTINGS = {
  hooks: shellHooks("BeforeTool", hooks.requiredEvents),
  hooksConfig: { enabled: true, notifications: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  // Its own sandbox cannot start inside ours. The other two start programs with no tool call.
  tools: { sandbox: false, discoveryCommand: "", callCommand: "" },
};

function reply(decision: Decision): HookReply {
  if (decision.verdict === "allow") return NO_OBJECTION;
  return { exitCode: 0, stdout: JSON.stringify(objectionTo(decision)) };
}

function objectionTo(decision: Exclude<Decision, { verdict: "allow" }>): object {
  if (decision.verdict === "mask") {
    return { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: decision.input } };
  }
  if (decision.verdict === "ask") return { decision: "ask", systemMessage: decision.reason };
  return { decision: "deny", reason: decision.reason };
}
