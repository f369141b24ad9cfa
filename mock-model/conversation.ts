import type { MockRequest, ToolResult } from "./types.ts";

/** One step of a conversation, whatever its wire protocol. */
export type ConversationStep =
  | { from: "user"; text: string }
  | { from: "model"; callsTool: boolean }
  | ({ from: "tool" } & ToolResult);

/** Where the conversation stands. Neighbouring entries from the model are one reply. */
export function summarizeConversation(
  history: readonly ConversationStep[],
): Pick<MockRequest, "prompt" | "turn" | "results"> {
  const results: ToolResult[] = [];
  let texts: string[] = [];
  let turn = 0;
  let callsTool = false;
  for (const [index, entry] of history.entries()) {
    if (entry.from === "user") texts.push(entry.text);
    else if (entry.from === "tool") results.push({ id: entry.id, text: entry.text });
    else {
      callsTool ||= entry.callsTool;
      if (history[index + 1]?.from === "model") continue;
      if (!callsTool) texts = [];
      turn = callsTool ? turn + 1 : 0;
      callsTool = false;
    }
  }
  return { prompt: texts.join("\n"), turn, results };
}
