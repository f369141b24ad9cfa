import { asObject, asString, type JsonObject, objectsIn } from "../json.ts";
import {
  callFormOf,
  chatCallsOf,
  chatResultsOf,
  LEGACY_CALL_INDEX,
  toolCallsOf,
} from "./chat-messages.ts";
import {
  type CallJudge,
  type CallSlot,
  END_OF_STREAM,
  type EventGate,
  judgeCallsIn,
  pairResults,
  parseArguments,
  type WireProtocol,
} from "./protocol.ts";

/** OpenAI Chat Completions. Nothing marks a streamed call's end, so it waits for its choice's. */
export const chatWire: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    pairResults(
      objectsIn(request.messages).flatMap((message) => [
        ...chatCallsOf(message),
        ...chatResultsOf(message),
      ]),
    ),
  gateEvents,
};

/** A call that is being put together from its pieces. */
interface HeldCall {
  choice: unknown;
  form: ReturnType<typeof callFormOf>;
  fields: JsonObject;
  name: string;
  text: string;
}

function callsIn(completion: JsonObject): CallSlot[] {
  return objectsIn(completion.choices).flatMap((choice) => chatCallsOf(asObject(choice.message)));
}

function gateEvents(judge: CallJudge): EventGate {
  let held: HeldCall[] = [];
  let envelope: JsonObject = {};
  const released = new Map<unknown, number>();
  const chunkOf = (choices: JsonObject[]): JsonObject => ({
    ...envelope,
    usage: undefined,
    choices,
  });

  /** Judges whole calls. Each gets a new index, so that no later piece can be joined to it. */
  async function release(calls: HeldCall[]): Promise<JsonObject[]> {
    held = held.filter((call) => !calls.includes(call));
    const chunks: JsonObject[] = [];
    for (const { choice, form, fields, name, text } of calls) {
      const index = released.get(choice) ?? 0;
      released.set(choice, index + 1);
      const part = { name, [form.field]: text };
      const whole =
        fields.index === LEGACY_CALL_INDEX
          ? { function_call: part }
          : { tool_calls: [{ ...fields, index, [form.key]: part }] };
      chunks.push(
        chunkOf([
          {
            index: choice,
            delta: await judgeCallsIn(whole, chatCallsOf, judge),
            finish_reason: null,
          },
        ]),
      );
    }
    return chunks;
  }

  async function pass(event: JsonObject): Promise<JsonObject[]> {
    if (event === END_OF_STREAM) return [...(await release(held)), END_OF_STREAM];
    const chunk = await judgeCallsIn(event, callsIn, judge);
    const choices = objectsIn(chunk.choices);
    const pieces = choices.flatMap(({ index, delta }) =>
      toolCallsOf(asObject(delta)).map((piece) => ({ index, piece })),
    );
    if (pieces.length > 0) envelope = chunk;
    for (const { index, piece } of pieces) addPiece(held, index, piece);
    const ended = held.filter((call) =>
      choices.some((choice) => choice.index === call.choice && choice.finish_reason),
    );
    if (pieces.length === 0) return [...(await release(ended)), chunk];
    const rest = choices.map(withoutCalls);
    if (ended.length === 0) return [{ ...chunk, choices: rest }];
    // Mistral and Gemini send all in one chunk, whose role, text and signatures go before the
    // calls.
    const opening = chunkOf(
      rest.map(({ index, delta }) => ({ index, delta, finish_reason: null })),
    );
    return [
      opening,
      ...(await release(ended)),
      { ...chunk, choices: rest.map((one) => ({ ...one, delta: {} })) },
    ];
  }

  return { pass };
}

function addPiece(held: HeldCall[], choice: unknown, piece: JsonObject): void {
  const { function: _function, custom: _custom, ...fields } = piece;
  const form = callFormOf(piece);
  const { name, [form.field]: value } = asObject(piece[form.key]);
  const text = typeof value === "object" && value ? JSON.stringify(value) : asString(value);
  let call = held.findLast((open) => open.choice === choice && open.fields.index === fields.index);
  if (!call || (name && startsAnother(call, fields.id, text))) {
    call = { choice, form, fields, name: "", text: "" };
    held.push(call);
  }
  for (const [field, given] of Object.entries(fields)) call.fields[field] ||= given;
  if (!call.name && name) Object.assign(call, { name: asString(name), form });
  call.text += text;
}

/** Whether a piece starts a new call. Some servers give every call index 0, and some no id. */
function startsAnother({ fields, text: earlier }: HeldCall, id: unknown, text: string): boolean {
  if (id && fields.id) return id !== fields.id;
  return text.startsWith("{") && earlier.endsWith("}") && parseArguments(earlier) !== undefined;
}

function withoutCalls(choice: JsonObject): JsonObject {
  return {
    ...choice,
    delta: { ...asObject(choice.delta), tool_calls: undefined, function_call: undefined },
  };
}
