import { type Json, record, records, stringOf } from "../json.ts";
import { callsOf, formOf, LEGACY, resultsOf, toolCallsOf } from "./chat-messages.ts";
import {
  type CallSlot,
  DONE,
  type EventGate,
  type Judge,
  judged,
  paired,
  parseArguments,
  type WireProtocol,
} from "./protocol.ts";

/** OpenAI Chat Completions. Nothing marks the end of one streamed call, so all wait for the end of their choice. */
export const chat: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    paired(
      records(request.messages).flatMap((message) => [...callsOf(message), ...resultsOf(message)]),
    ),
  gateEvents,
};

/** A call that is being put together from its pieces. */
interface HeldCall {
  choice: unknown;
  form: ReturnType<typeof formOf>;
  fields: Json;
  name: string;
  text: string;
}

function callsIn(completion: Json): CallSlot[] {
  return records(completion.choices).flatMap((choice) => callsOf(record(choice.message)));
}

function gateEvents(judge: Judge): EventGate {
  let held: HeldCall[] = [];
  let envelope: Json = {};
  const released = new Map<unknown, number>();
  const chunkOf = (choices: Json[]): Json => ({ ...envelope, usage: undefined, choices });

  /** Each call gets an index of its own, so that no later piece can be joined to one that has passed. */
  async function release(calls: HeldCall[]): Promise<Json[]> {
    held = held.filter((call) => !calls.includes(call));
    const chunks: Json[] = [];
    for (const { choice, form, fields, name, text } of calls) {
      const index = released.get(choice) ?? 0;
      released.set(choice, index + 1);
      const part = { name, [form.field]: text };
      const whole =
        fields.index === LEGACY
          ? { function_call: part }
          : { tool_calls: [{ ...fields, index, [form.key]: part }] };
      chunks.push(
        chunkOf([
          { index: choice, delta: await judged(whole, callsOf, judge), finish_reason: null },
        ]),
      );
    }
    return chunks;
  }

  return async (event) => {
    if (event === DONE) return [...(await release(held)), DONE];
    const chunk = await judged(event, callsIn, judge);
    const choices = records(chunk.choices);
    const pieces = choices.flatMap(({ index, delta }) =>
      toolCallsOf(record(delta)).map((piece) => ({ index, piece })),
    );
    if (pieces.length > 0) envelope = chunk;
    for (const { index, piece } of pieces) addPiece(held, index, piece);
    const ended = held.filter((call) =>
      choices.some((choice) => choice.index === call.choice && choice.finish_reason),
    );
    if (pieces.length === 0) return [...(await release(ended)), chunk];
    const rest = choices.map(withoutCalls);
    if (ended.length === 0) return [{ ...chunk, choices: rest }];
    // Mistral and Gemini send all in one chunk. Its role, text and signatures belong before the calls.
    const opening = chunkOf(
      rest.map(({ index, delta }) => ({ index, delta, finish_reason: null })),
    );
    return [
      opening,
      ...(await release(ended)),
      { ...chunk, choices: rest.map((one) => ({ ...one, delta: {} })) },
    ];
  };
}

function addPiece(held: HeldCall[], choice: unknown, piece: Json): void {
  const { function: _function, custom: _custom, ...fields } = piece;
  const form = formOf(piece);
  const { name, [form.field]: value } = record(piece[form.key]);
  const text = typeof value === "object" && value ? JSON.stringify(value) : stringOf(value);
  let call = held.findLast((open) => open.choice === choice && open.fields.index === fields.index);
  if (!call || (name && startsAnother(call, fields.id, text))) {
    call = { choice, form, fields, name: "", text: "" };
    held.push(call);
  }
  for (const [field, given] of Object.entries(fields)) call.fields[field] ||= given;
  if (!call.name && name) Object.assign(call, { name: stringOf(name), form });
  call.text += text;
}

/** Servers differ: some give no index, some give every call index 0, and some give no id either. */
function startsAnother({ fields, text: earlier }: HeldCall, id: unknown, text: string): boolean {
  if (id && fields.id) return id !== fields.id;
  return text.startsWith("{") && earlier.endsWith("}") && parseArguments(earlier) !== undefined;
}

function withoutCalls(choice: Json): Json {
  return {
    ...choice,
    delta: { ...record(choice.delta), tool_calls: undefined, function_call: undefined },
  };
}
