import * as z from "zod";
import type { ConversationStep } from "../conversation.ts";
import type { OfferedTool } from "../types.ts";
import {
  type CompleteMockReply,
  jsonSchema,
  type MockProtocol,
  splitInHalf,
  textContent,
} from "./protocol.ts";

const plainTool = z.object({
  name: z.string().optional(),
  description: z.string().nullish(),
  parameters: jsonSchema,
});
const tool = plainTool.extend({ tools: z.array(plainTool).optional() });
/** Codex hands a subagent its task as `encrypted_content`, which is whatever the model wrote. */
const parts = z.array(
  z.object({ text: z.string().optional(), encrypted_content: z.string().optional() }),
);
const content = z.union([
  parts.transform((all) => all.map((part) => part.text ?? part.encrypted_content ?? "").join("\n")),
  textContent,
]);
const item = z.object({
  type: z.string().default("message"),
  role: z.string().optional(),
  content: content.catch(""),
  call_id: z.string().nullish(),
  output: textContent.catch(""),
  tools: z.array(tool).default([]),
});
const request = z.object({
  model: z.string().default("mock"),
  stream: z.boolean().nullish(),
  input: z.union([
    z.string().transform((content) => [item.parse({ role: "user", content })]),
    z.array(item),
  ]),
  tools: z.array(tool).nullish(),
});

/** OpenAI Responses. Tools also arrive in input items, as in Codex's code mode. */
export const responsesMock: MockProtocol = {
  name: "responses",
  path: /\/responses$/,
  read(body) {
    const { model, stream, input, tools } = request.parse(body);
    return {
      model,
      stream: stream ?? false,
      tools: [...(tools ?? []), ...input.flatMap((entry) => entry.tools)].flatMap((entry) =>
        offeredTools(entry),
      ),
      history: input.flatMap(stepsOf),
    };
  },
  whole: (answer) => responseOf(answer),
  events(answer) {
    const opening = { ...responseOf(answer), status: "in_progress", output: [], usage: null };
    return [
      { type: "response.created", response: opening },
      ...outputOf(answer).flatMap(itemEvents),
      { type: "response.completed", response: responseOf(answer) },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
};

type Output = { id: string; status: string } & (
  | { type: "message"; role: string; content: [{ type: string; text: string; annotations: [] }] }
  | { type: "function_call"; arguments: string }
  | { type: "custom_tool_call"; input: string }
);

function offeredTools(
  { name, description, parameters, tools }: z.output<typeof tool>,
  namespace?: string,
): OfferedTool[] {
  if (tools) return tools.flatMap((member) => offeredTools(member, name));
  return name
    ? [{ name, namespace, description: description ?? undefined, schema: parameters }]
    : [];
}

function stepsOf({
  type,
  role,
  content,
  call_id,
  output,
}: z.output<typeof item>): ConversationStep[] {
  if (type.endsWith("_output")) return [{ from: "tool", id: call_id ?? "", text: output }];
  if (type.endsWith("_call")) return [{ from: "model", callsTool: true }];
  if (role === "assistant") return [{ from: "model", callsTool: false }];
  return role === "user" || type === "agent_message" ? [{ from: "user", text: content }] : [];
}

function responseOf(answer: CompleteMockReply): object {
  return {
    id: `resp_${answer.id}`,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model: answer.model,
    status: "completed",
    output: outputOf(answer),
    usage: {
      input_tokens: 1,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: 1,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: 2,
    },
  };
}

function outputOf({ id, text, calls }: CompleteMockReply): Output[] {
  const status = "completed";
  const output = calls.map(({ id: call_id, tool: name, namespace, input }): Output => {
    const call = { id: `fc_${call_id}`, status, call_id, name, namespace };
    return typeof input === "string"
      ? { type: "custom_tool_call", ...call, input }
      : { type: "function_call", ...call, arguments: JSON.stringify(input) };
  });
  if (!text) return output;
  const content: [{ type: string; text: string; annotations: [] }] = [
    { type: "output_text", text, annotations: [] },
  ];
  return [{ type: "message", id: `msg_${id}`, status, role: "assistant", content }, ...output];
}

function itemEvents(output: Output, output_index: number): object[] {
  const event = (type: string, fields: object): object => ({
    type: `response.${type}`,
    output_index,
    ...fields,
  });
  const item_id = output.id;
  const streamed = (name: string, field: string, value: string, more = {}): object[] => [
    ...splitInHalf(value).map((delta) => event(`${name}.delta`, { item_id, delta, ...more })),
    event(`${name}.done`, { item_id, [field]: value, ...more }),
  ];
  const around = (empty: object, middle: object[]): object[] => [
    event("output_item.added", { item: { ...output, status: "in_progress", ...empty } }),
    ...middle,
    event("output_item.done", { item: output }),
  ];
  if (output.type === "function_call") {
    return around(
      { arguments: "" },
      streamed("function_call_arguments", "arguments", output.arguments),
    );
  }
  if (output.type !== "message") {
    return around({ input: "" }, streamed("custom_tool_call_input", "input", output.input));
  }
  const [part] = output.content;
  return around({ content: [] }, [
    event("content_part.added", { item_id, content_index: 0, part: { ...part, text: "" } }),
    ...streamed("output_text", "text", part.text, { content_index: 0 }),
    event("content_part.done", { item_id, content_index: 0, part }),
  ]);
}
