import {
  asObject,
  asString,
  contentText,
  type JsonObject,
  objectsIn,
  withParagraph,
} from "../json.ts";
import { argumentsText, type CallSlot, parseArguments, type ResultSlot } from "./protocol.ts";

/** The index of a message's one `function_call`, which came before `tool_calls`. */
export const LEGACY_CALL_INDEX = Symbol("function_call");

const FUNCTION = { key: "function", field: "arguments" } as const;
/** A tool that takes free text. */
const CUSTOM = { key: "custom", field: "input" } as const;

/** The calls in a message of Chat Completions. */
export function chatCallsOf(message: JsonObject): CallSlot[] {
  return toolCallsOf(message).map((toolCall) => {
    const { key, field } = callFormOf(toolCall);
    const part = asObject(toolCall[key]);
    const input = key === "custom" ? asString(part[field]) : parseArguments(part[field]);
    return {
      call: { id: asString(toolCall.id), tool: asString(part.name), input },
      replace(call) {
        toolCall[key] = Object.assign(part, { name: call.tool, [field]: argumentsText(call) });
      },
    };
  });
}

export function chatResultsOf(message: JsonObject): ResultSlot[] {
  if (message.role !== "tool" && message.role !== "function") return [];
  return [
    {
      id: asString(message.tool_call_id),
      text: contentText(message.content),
      replace: (content) => Object.assign(message, { content }),
      append: (text) =>
        Object.assign(message, { content: withParagraph(message.content, text, "text") }),
    },
  ];
}

/** The raw calls of a message, or their pieces in a delta. */
export function toolCallsOf({ tool_calls, function_call }: JsonObject): JsonObject[] {
  const calls = objectsIn(tool_calls);
  if (isFilled(function_call)) calls.push({ index: LEGACY_CALL_INDEX, function: function_call });
  return calls;
}

/** Where a call keeps its name and its arguments. */
export function callFormOf(toolCall: JsonObject): typeof FUNCTION | typeof CUSTOM {
  if (!isFilled(toolCall.custom)) return FUNCTION;
  if (isFilled(toolCall.function))
    throw new Error("a call names both a function and a custom tool");
  return CUSTOM;
}

/** Whether a part is in use. Gateways send unused ones as null, or with empty fields. */
function isFilled(part: unknown): boolean {
  return Object.values(asObject(part)).some(Boolean);
}
