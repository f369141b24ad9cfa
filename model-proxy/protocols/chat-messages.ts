import { type Json, record, records, stringOf, textOf } from "../json.ts";
import { argumentsText, type CallSlot, parseArguments, type ResultSlot } from "./protocol.ts";

/** The index of a message's one `function_call`, which came before `tool_calls`. */
export const LEGACY = Symbol("function_call");

const FUNCTION = { key: "function", field: "arguments" } as const;
/** A tool that takes free text. */
const CUSTOM = { key: "custom", field: "input" } as const;

/** The calls in a message of Chat Completions. */
export function callsOf(message: Json): CallSlot[] {
  return toolCallsOf(message).map((toolCall) => {
    const { key, field } = formOf(toolCall);
    const part = record(toolCall[key]);
    const input = key === "custom" ? stringOf(part[field]) : parseArguments(part[field]);
    return {
      call: { id: stringOf(toolCall.id), tool: stringOf(part.name), input },
      replace(call) {
        toolCall[key] = Object.assign(part, { name: call.tool, [field]: argumentsText(call) });
      },
    };
  });
}

export function resultsOf(message: Json): ResultSlot[] {
  if (message.role !== "tool" && message.role !== "function") return [];
  const replace = (content: string): Json => Object.assign(message, { content });
  return [{ id: stringOf(message.tool_call_id), text: textOf(message.content), replace }];
}

/** Those of a message, or the pieces in a delta. */
export function toolCallsOf({ tool_calls, function_call }: Json): Json[] {
  return [
    ...records(tool_calls),
    ...(isFilled(function_call) ? [{ index: LEGACY, function: function_call }] : []),
  ];
}

/** Where a call keeps its name and its arguments. */
export function formOf(toolCall: Json): typeof FUNCTION | typeof CUSTOM {
  if (!isFilled(toolCall.custom)) return FUNCTION;
  if (isFilled(toolCall.function))
    throw new Error("a call names both a function and a custom tool");
  return CUSTOM;
}

/** Gateways send unused parts as null, or with empty fields. */
function isFilled(part: unknown): boolean {
  return Object.values(record(part)).some(Boolean);
}
