import { type Json, record, records, stringOf, textOf } from "../json.ts";
import { Line } from "./line.ts";
import {
  type CallSlot,
  type EventGate,
  type Judge,
  judged,
  paired,
  parseArguments,
  type ResultSlot,
  type WireProtocol,
} from "./protocol.ts";

/** Anthropic Messages. A call is a `tool_use` block, and agents run it as soon as that block ends. */
export const anthropic: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    paired(
      records(request.messages).flatMap((message) => [...callsIn(message), ...resultsOf(message)]),
    ),
  gateEvents,
  keepAlive: { type: "ping" },
};

interface HeldCall {
  start: Json;
  json: string;
  fill(events: Json[]): void;
}

function callsIn(message: Json): CallSlot[] {
  return records(message.content)
    .filter((block) => block.type === "tool_use")
    .map((block) => ({
      call: {
        id: stringOf(block.id),
        tool: stringOf(block.name),
        input: parseArguments(block.input),
      },
      replace({ tool, input }) {
        if (tool !== block.name) delete block.toolset_name;
        Object.assign(block, { name: tool, input });
      },
    }));
}

function resultsOf(message: Json): ResultSlot[] {
  return records(message.content)
    .filter((block) => block.type === "tool_result")
    .map((block) => ({
      id: stringOf(block.tool_use_id),
      text: textOf(block.content),
      failed:
        block.status === "failed" ||
        (typeof block.is_error === "boolean" ? block.is_error : undefined),
      // The API refuses a result that has both.
      replace: (content) => Object.assign(block, { content, is_error: true, status: undefined }),
    }));
}

function gateEvents(judge: Judge): EventGate {
  const line = new Line();
  const held = new Map<unknown, HeldCall>();
  /** The blocks whose deltas may pass: text, thinking, and tools that the vendor runs. */
  const passing = new Set<unknown>();

  /** `stop` passes as it is: it may say that the block is incomplete, and is not to be run. */
  async function release({ start, json, fill }: HeldCall, stop: Json): Promise<void> {
    const { index } = start;
    held.delete(index);
    const opening = record(start.content_block);
    const message = await judged(
      { content: [{ ...opening, input: json || opening.input }] },
      callsIn,
      judge,
    );
    const { input, ...block } = record(records(message.content)[0]);
    const partial_json = stringOf(input) || JSON.stringify(input ?? {});
    fill([
      { ...start, content_block: { ...block, input: {} } },
      { type: "content_block_delta", index, delta: { type: "input_json_delta", partial_json } },
      stop,
    ]);
  }

  return async (event) => {
    const call = held.get(event.index);
    switch (event.type) {
      case "message_start":
        return [await judged(event, ({ message }) => callsIn(record(message)), judge)];
      case "content_block_start":
        if (call) await release(call, stopOf(event.index));
        if (record(event.content_block).type !== "tool_use") {
          passing.add(event.index);
          return line.advance(event);
        }
        passing.delete(event.index);
        held.set(event.index, { start: event, json: "", fill: line.reserve() });
        return line.advance();
      case "content_block_delta": {
        const { partial_json } = record(event.delta);
        if (call) call.json += stringOf(partial_json);
        else if (partial_json && !passing.has(event.index))
          throw new Error("arguments came after their call's end");
        return call ? [] : line.advance(event);
      }
      case "content_block_stop":
        if (call) await release(call, event);
        return call ? line.advance() : line.advance(event);
      case "message_delta":
      case "message_stop":
        // A block that ran into the token limit may have no end of its own.
        for (const [index, open] of held) await release(open, stopOf(index));
        return line.advance(event);
      default:
        return [event];
    }
  };
}

function stopOf(index: unknown): Json {
  return { type: "content_block_stop", index };
}
