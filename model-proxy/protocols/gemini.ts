import { isRecord, type Json, record, records, stringOf } from "../json.ts";
import {
  type CallSlot,
  judged,
  parseArguments,
  type ResultSlot,
  type WireProtocol,
} from "./protocol.ts";

/** Gemini. Each streamed event has the shape of a whole reply, and a call arrives in one piece. */
export const gemini: WireProtocol = {
  callsIn,
  resultsIn,
  gateEvents: (judge) => async (event) => [await judged(event, callsIn, judge)],
};

function callsIn(reply: Json): CallSlot[] {
  return records(reply.candidates).flatMap((candidate) => callsOf(record(candidate.content)));
}

function callsOf(content: Json): CallSlot[] {
  return fieldsOf(content, "functionCall", "function_call").map((call) => {
    if (call.partialArgs || call.willContinue)
      throw new Error("it streams a call's arguments in pieces");
    return {
      call: { id: stringOf(call.id), tool: stringOf(call.name), input: parseArguments(call.args) },
      replace: ({ tool, input }) => Object.assign(call, { name: tool, args: input }),
    };
  });
}

/** Ids are optional, so a result belongs to the first call of its name that is still unanswered. */
function resultsIn(request: Json): ResultSlot[] {
  let unanswered: CallSlot[] = [];
  return records(request.contents).flatMap((content) => {
    unanswered.push(...callsOf(content));
    return fieldsOf(content, "functionResponse", "function_response").map((result) => {
      const slot =
        unanswered.find(({ call }) => call.id === result.id) ??
        unanswered.find(({ call }) => call.tool === result.name);
      unanswered = unanswered.filter((other) => other !== slot);
      const response = record(result.response);
      return {
        id: slot?.call.id,
        call: slot?.call,
        text: stringOf(response.error ?? response.output) || JSON.stringify(response),
        failed: response.error ? true : undefined,
        replace: (error) => Object.assign(result, { response: { error } }),
      };
    });
  });
}

/** The API's JSON allows both spellings of a field. */
function fieldsOf(content: Json, ...spellings: string[]): Json[] {
  return records(content.parts).flatMap((part) =>
    spellings.map((name) => part[name]).filter(isRecord),
  );
}
