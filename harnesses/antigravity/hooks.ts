import * as z from "zod";
import { INSIDE } from "../../common/inside.ts";
import type { Decision } from "../../guard/types.ts";
import { sessionIdField } from "../shared/fields.ts";
import type { HookEvent, HookReply, Hooks } from "../types.ts";

/**
 * It reads hooks only from the home and the project, so the launcher copies this file at each
 * start.
 */
export const HOOKS_SOURCE = "/etc/antigravity/hooks.json";

export const hooks: Hooks = {
  configFile: "~/.gemini/config/hooks.json",
  tier: "user",
  requiredEvents: ["PreInvocation", "PreToolUse", "PostToolUse", "PostInvocation", "Stop"],
  parse,
  reply,
};

const KILLED = JSON.stringify({
  decision: "deny",
  reason: "Blocked: the hook of the sandbox failed.",
});

/** One group, named `sandbox`. Only the entries of tool events have a matcher around them. */
export const ANTIGRAVITY_SETTINGS = {
  sandbox: Object.fromEntries(
    hooks.requiredEvents.map((event) => {
      const ending = event === "PreToolUse" ? `|| echo '${KILLED}'` : "notify";
      const hook = {
        type: "command",
        command: `${INSIDE.tools}/hook ${event} ${ending}`,
        timeout: 60,
      };
      return [event, [event.endsWith("ToolUse") ? { matcher: "*", hooks: [hook] } : hook]];
    }),
  ),
};

const toolPayload = z.object({
  toolCall: z.object({ name: z.string(), args: z.unknown().optional() }),
  workspacePaths: z.array(z.string()).nullish(),
});

/** Reads a payload. None holds a call's result. */
function parse(event: string, payload: unknown): HookEvent {
  if (event === "Stop") {
    const sessionId = sessionIdField(payload, "conversationId");
    return { stage: "other", reply: say({ decision: "allow" }), sessionId };
  }
  if (event !== "PreToolUse") return { stage: "other", reply: say({}) };
  const { toolCall, workspacePaths } = toolPayload.parse(payload);
  return {
    stage: "before",
    call: { tool: toolCall.name, input: toolCall.args ?? {}, cwd: workspacePaths?.[0] },
  };
}

/**
 * "allow" leaves its own permission prompt in place. It would skip an "ask" along with those
 * prompts.
 */
function reply(decision: Decision): HookReply {
  return say(
    decision.verdict === "allow"
      ? { decision: "allow" }
      : { decision: "deny", reason: decision.reason },
  );
}

function say(answer: object): HookReply {
  return { exitCode: 0, stdout: JSON.stringify(answer) };
}
