import {
  asObject,
  asString,
  isObject,
  type JsonObject,
  objectsIn,
  withParagraph,
} from "../json.ts";
import {
  type CallSlot,
  judgeCallsIn,
  parseArguments,
  type ResultSlot,
  type WireProtocol,
} from "./protocol.ts";

/** Gemini. Each streamed event has the shape of a whole reply, and a call arrives in one piece. */
export const geminiWire: WireProtocol = {
  callsIn,
  resultsIn,
  gateEvents: (judge) => ({ pass: async (event) => [await judgeCallsIn(event, callsIn, judge)] }),
};

function callsIn(reply: JsonObject): CallSlot[] {
  return objectsIn(reply.candidates).flatMap((candidate) => callsOf(asObject(candidate.content)));
}

function callsOf(content: JsonObject): CallSlot[] {
  return fieldsOf(content, "functionCall", "function_call").map((call) => {
    if (call.partialArgs || call.willContinue)
      throw new Error("it streams a call's arguments in pieces");
    return {
      call: { id: asString(call.id), tool: asString(call.name), input: parseArguments(call.args) },
      replace: ({ tool, input }) => Object.assign(call, { name: tool, args: input }),
    };
  });
}

/** A result with no id belongs to the first call of its name that is still unanswered. */
function resultsIn(request: JsonObject): ResultSlot[] {
  let unanswered: CallSlot[] = [];
  return objectsIn(request.contents).flatMap((content) => {
    unanswered.push(...callsOf(content));
    return fieldsOf(content, "functionResponse", "function_response").map((result) => {
      const slot =
        unanswered.find(({ call }) => call.id === result.id) ??
        unanswered.find(({ call }) => call.tool === result.name);
      unanswered = unanswered.filter((other) => other !== slot);
      const response = asObject(result.response);
      return {
        id: slot?.call.id,
        call: slot?.call,
        text: asString(response.error ?? response.output) || JSON.stringify(response),
        failed: response.error ? true : undefined,
        replace: (error) => Object.assign(result, { response: { error } }),
        append: (note) => Object.assign(result, { response: responseWith(response, note) }),
      };
    });
  });
}

/** Adds a note to a response's text, or beside its other fields if it has no text. */
function responseWith(response: JsonObject, note: string): JsonObject {
  const field = ["error", "output"].find((name) => typeof response[name] === "string");
  if (!field) return { ...response, sandbox_note: note };
  return { ...response, [field]: withParagraph(response[field], note, "text") };
}

/** One field of each part, under any of the spellings that the API takes. */
function fieldsOf(content: JsonObject, ...spellings: string[]): JsonObject[] {
  return objectsIn(content.parts).flatMap((part) =>
    spellings.map((name) => part[name]).filter(isObject),
  );
}
