import * as z from "zod";
import type { ConversationStep } from "../conversation.ts";
import {
  type CompleteMockReply,
  jsonSchema,
  type MockProtocol,
  splitInHalf,
  textContent,
} from "./protocol.ts";

const block = z.object({
  type: z.string(),
  text: z.string().default(""),
  tool_use_id: z.string().default(""),
  content: textContent.catch(""),
});
const message = z.object({ role: z.string(), content: z.union([z.string(), z.array(block)]) });
const request = z.object({
  model: z.string().default("mock"),
  stream: z.boolean().default(false),
  messages: z.array(message),
  tools: z
    .array(
      z.object({ name: z.string(), description: z.string().optional(), input_schema: jsonSchema }),
    )
    .nullish(),
});

const USAGE = { input_tokens: 1, output_tokens: 1 };

/** Anthropic Messages, also at the paths of Bedrock and Vertex. */
export const anthropicMock: MockProtocol = {
  name: "anthropic",
  path: /(\/messages|\/invoke|\/invoke-with-response-stream|:rawPredict|:streamRawPredict)$/,
  read(body, path) {
    const { model, stream, messages, tools } = request.parse(body);
    return {
      model,
      stream: stream || path.endsWith("-stream"),
      tools: (tools ?? []).map(({ input_schema, ...tool }) => ({ ...tool, schema: input_schema })),
      history: messages.flatMap(stepsOf),
    };
  },
  whole: messageOf,
  events(answer) {
    const { content, stop_reason, ...head } = messageOf(answer);
    return [
      { type: "message_start", message: { ...head, content: [], stop_reason: null } },
      ...content.flatMap(blockEvents),
      { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: USAGE },
      { type: "message_stop" },
    ];
  },
};

type Block =
  { type: "text"; text: string } | { type: "tool_use"; id: string; name: string; input: unknown };

function stepsOf({ role, content }: z.output<typeof message>): ConversationStep[] {
  const blocks =
    typeof content === "string" ? [block.parse({ type: "text", text: content })] : content;
  if (role === "assistant") {
    return [{ from: "model", callsTool: blocks.some(({ type }) => type === "tool_use") }];
  }
  return blocks.map((part) =>
    part.type === "tool_result"
      ? { from: "tool", id: part.tool_use_id, text: part.content }
      : { from: "user", text: part.text },
  );
}

function messageOf({ id, model, text, calls }: CompleteMockReply): {
  content: Block[];
  [field: string]: unknown;
} {
  const content: Block[] = calls.map((call) => ({
    type: "tool_use",
    id: call.id,
    name: call.tool,
    input: call.input,
  }));
  if (text) content.unshift({ type: "text", text });
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: calls.length > 0 ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: USAGE,
  };
}

function blockEvents(part: Block, index: number): object[] {
  const deltas =
    part.type === "text"
      ? splitInHalf(part.text).map((text) => ({ type: "text_delta", text }))
      : splitInHalf(JSON.stringify(part.input)).map((partial_json) => ({
          type: "input_json_delta",
          partial_json,
        }));
  const empty = part.type === "text" ? { text: "" } : { input: {} };
  return [
    { type: "content_block_start", index, content_block: { ...part, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}
