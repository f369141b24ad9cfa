import * as z from "zod";
import type { ConversationStep } from "../conversation.ts";
import {
  type CompleteMockReply,
  jsonSchema,
  type MockProtocol,
  splitInHalf,
  textContent,
} from "./protocol.ts";

const message = z.object({
  role: z.string(),
  content: textContent,
  tool_calls: z.array(z.unknown()).nullish(),
  tool_call_id: z.string().nullish(),
});
const declaration = z.object({
  name: z.string(),
  description: z.string().optional(),
  parameters: jsonSchema,
});
const request = z.object({
  model: z.string().default("mock"),
  stream: z.boolean().nullish(),
  messages: z.array(message),
  tools: z.array(z.object({ function: declaration.optional() })).nullish(),
});

const USAGE = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };

/** OpenAI Chat Completions. */
export const chatMock: MockProtocol = {
  name: "chat",
  path: /\/chat\/completions$/,
  read(body) {
    const { model, stream, messages, tools } = request.parse(body);
    const declarations = (tools ?? []).flatMap((tool) => tool.function ?? []);
    return {
      model,
      stream: stream ?? false,
      tools: declarations.map(({ parameters, ...tool }) => ({ ...tool, schema: parameters })),
      history: messages.flatMap(stepsOf),
    };
  },
  whole(answer) {
    const calls = answer.calls.map(({ id, tool, input }) =>
      callOf(id, tool, JSON.stringify(input)),
    );
    const reply = {
      role: "assistant",
      content: answer.text || null,
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    return completion(answer, "chat.completion", {
      message: reply,
      finish_reason: finishReason(answer),
    });
  },
  events(answer) {
    // Mistral sends a call whole, and its SDK takes no other form.
    const inOnePiece = /^(mistral|devstral|codestral)/.test(answer.model);
    const deltas = [
      { role: "assistant", content: "" },
      ...splitInHalf(answer.text).map((content) => ({ content })),
      ...answer.calls.flatMap(({ id, tool, input }, index) => [
        { tool_calls: [{ index, ...callOf(id, tool, inOnePiece ? JSON.stringify(input) : "") }] },
        ...splitInHalf(inOnePiece ? "" : JSON.stringify(input)).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    const choices = [
      ...deltas.map((delta) => ({ delta, finish_reason: null })),
      { delta: {}, finish_reason: finishReason(answer) },
    ];
    return [
      ...choices.map((choice) => completion(answer, "chat.completion.chunk", choice)),
      "[DONE]",
    ];
  },
};

function stepsOf({
  role,
  content,
  tool_calls,
  tool_call_id,
}: z.output<typeof message>): ConversationStep[] {
  if (role === "assistant") return [{ from: "model", callsTool: Boolean(tool_calls?.length) }];
  if (role === "tool") return [{ from: "tool", id: tool_call_id ?? "", text: content }];
  return role === "user" ? [{ from: "user", text: content }] : [];
}

function callOf(id: string, name: string, input: string): object {
  return { id, type: "function", function: { name, arguments: input } };
}

function finishReason({ calls }: CompleteMockReply): string {
  return calls.length > 0 ? "tool_calls" : "stop";
}

function completion<Choice extends { finish_reason: string | null }>(
  { id, model }: CompleteMockReply,
  object: string,
  choice: Choice,
): object {
  const created = Math.floor(Date.now() / 1000);
  const usage = choice.finish_reason ? USAGE : undefined;
  return {
    id: `chatcmpl-${id}`,
    object,
    created,
    model,
    choices: [{ index: 0, ...choice }],
    usage,
  };
}
