import * as z from "zod";
import type { Decision } from "../../guard/types.ts";
import type { HookEvent, HookReply } from "../types.ts";
import { sessionIdField } from "./fields.ts";

const toolPayload = z.object({
  id: z.string().optional(),
  tool: z.string(),
  input: z.unknown(),
  cwd: z.string().optional(),
  result: z.unknown().optional(),
});

/** Reads what our own in-process plugins send through /opt/sandbox/plugin-client.mjs. */
export function parsePluginEvent(event: string, payload: unknown): HookEvent {
  if (event !== "before" && event !== "after") {
    return { stage: "other", sessionId: sessionIdField(payload, "sessionId") };
  }
  const { result, ...call } = toolPayload.parse(payload);
  return event === "before" ? { stage: "before", call } : { stage: "after", call, result };
}

/** The plugin gets the decision as it is, and puts it in its agent's words. */
export function pluginReply(decision: Decision): HookReply {
  return { exitCode: 0, stdout: JSON.stringify(decision) };
}
