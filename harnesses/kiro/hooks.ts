import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import { statusHook, statusReply } from "../shared/status-dialect.ts";
import type { Hooks } from "../types.ts";

export const hooks: Hooks = {
  configFile: "/etc/kiro/agents/sandbox.json",
  tier: "user",
  requiredEvents: ["userPromptSubmit", "preToolUse", "postToolUse", "stop"],
  parse: (event, payload) => parseClaudeEvent(event.replace(/^p/, "P"), payload),
  reply: statusReply,
};

/** Kiro's hooks belong to an agent profile. The launcher makes this the only one. */
export const KIRO_PROFILE = {
  name: "sandbox",
  tools: ["*"],
  // A project's mcp.json starts programs with no tool call.
  includeMcpJson: false,
  hooks: Object.fromEntries(
    hooks.requiredEvents.map((event) => [
      event,
      // The matcher is a glob: ".*" would match nothing. A hook that times out lets the call run.
      [{ command: statusHook(event, "preToolUse"), matcher: "*", timeout_ms: 60_000 }],
    ]),
  ),
};
