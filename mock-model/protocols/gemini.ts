import * as z from "zod";
import type { ConversationStep } from "../conversation.ts";
import { type CompleteMockReply, jsonSchema, type MockProtocol, splitInHalf } from "./protocol.ts";

/** The API takes each field in snake case too, and LiteLLM sends them so. */
function eitherCase<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const camel = (name: string): string =>
    name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  const rename = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [camel(name), value]));
  return z.preprocess((fields) => rename(Object(fields)), z.object(shape));
}

const part = eitherCase({
  text: z.string().default(""),
  functionCall: z.unknown().optional(),
  functionResponse: z
    .object({ id: z.string().optional(), name: z.string(), response: jsonSchema })
    .optional(),
});
const content = z.object({ role: z.string().optional(), parts: z.array(part).default([]) });
const declaration = eitherCase({
  name: z.string(),
  description: z.string().optional(),
  parameters: jsonSchema,
  parametersJsonSchema: jsonSchema,
});
const request = z.object({
  contents: z.array(content),
  generationConfig: eitherCase({ responseJsonSchema: jsonSchema }).optional(),
  tools: z
    .array(eitherCase({ functionDeclarations: z.array(declaration).default([]) }))
    .default([]),
});

const PATH = /\/models\/([^/]+):(generateContent|streamGenerateContent)$/;

/** Gemini's generateContent. */
export const geminiMock: MockProtocol = {
  name: "gemini",
  path: PATH,
  read(body, path) {
    const { contents, tools, generationConfig } = request.parse(body);
    const [, model = "mock", method] = PATH.exec(path) ?? [];
    return {
      model,
      stream: method === "streamGenerateContent",
      tools: tools
        .flatMap((tool) => tool.functionDeclarations)
        .map(({ parameters, parametersJsonSchema, ...tool }) => ({
          ...tool,
          schema: parametersJsonSchema ?? parameters,
        })),
      replySchema: generationConfig?.responseJsonSchema,
      history: contents.flatMap(stepsOf),
    };
  },
  whole: (answer) => responseOf(answer, partsOf(answer, [answer.text]), "STOP"),
  events(answer) {
    const parts = partsOf(answer, splitInHalf(answer.text));
    return parts.map((one, index) =>
      responseOf(answer, [one], index === parts.length - 1 ? "STOP" : undefined),
    );
  },
};

function stepsOf({ role, parts }: z.output<typeof content>): ConversationStep[] {
  if (role === "model") {
    return [{ from: "model", callsTool: parts.some((one) => one.functionCall) }];
  }
  return parts.map(({ text, functionResponse }) => {
    if (!functionResponse) return { from: "user", text };
    const { id, name, response = {} } = functionResponse;
    const values = Object.values(response).map((value) =>
      typeof value === "string" ? value : JSON.stringify(value),
    );
    return { from: "tool", id: id ?? name, text: values.join("\n") };
  });
}

function partsOf({ calls }: CompleteMockReply, texts: string[]): object[] {
  const parts = [
    ...texts.filter(Boolean).map((text) => ({ text })),
    ...calls.map(({ id, tool, input }) => ({ functionCall: { id, name: tool, args: input } })),
  ];
  return parts.length > 0 ? parts : [{ text: "" }];
}

function responseOf(
  { id, model }: CompleteMockReply,
  parts: object[],
  finishReason: string | undefined,
): object {
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason }],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    modelVersion: model,
    responseId: id,
  };
}
