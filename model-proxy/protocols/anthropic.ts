import {
  asObject,
  asString,
  contentText,
  type JsonObject,
  objectsIn,
  withParagraph,
} from "../json.ts";
import { OrderedEvents } from "./ordered-events.ts";
import {
  type CallJudge,
  type CallSlot,
  END_OF_STREAM,
  type EventGate,
  judgeCallsIn,
  pairResults,
  parseArguments,
  type ResultSlot,
  type WireProtocol,
} from "./protocol.ts";

/** Anthropic Messages. A call is a `tool_use` block, which agents run as soon as it ends. */
export const anthropicWire: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    pairResults(
      objectsIn(request.messages).flatMap((message) => [
        ...callsIn(message),
        ...resultsOf(message),
      ]),
    ),
  gateEvents,
};

interface HeldCall {
  start: JsonObject;
  json: string;
  /** Whether the agent has been sent the start of its block, with no arguments. */
  isAnnounced: boolean;
  fill(events: JsonObject[]): void;
}

/**
 * After this long, pings give way to empty pieces of the held call. Claude Code lets pings extend
 * its five-minute limit for an idle stream only so far, and then asks for the whole reply again.
 */
const ANNOUNCE_AFTER_MS = 120_000;

function callsIn(message: JsonObject): CallSlot[] {
  return objectsIn(message.content)
    .filter((block) => block.type === "tool_use")
    .map((block) => ({
      call: {
        id: asString(block.id),
        tool: asString(block.name),
        input: parseArguments(block.input),
      },
      replace({ tool, input }) {
        if (tool !== block.name) delete block.toolset_name;
        Object.assign(block, { name: tool, input });
      },
    }));
}

function resultsOf(message: JsonObject): ResultSlot[] {
  return objectsIn(message.content)
    .filter((block) => block.type === "tool_result")
    .map((block) => ({
      id: asString(block.tool_use_id),
      text: contentText(block.content),
      failed: hasFailed(block),
      append: (text) =>
        Object.assign(block, { content: withParagraph(block.content, text, "text") }),
      // The API refuses a result that has both.
      replace: (content) => Object.assign(block, { content, is_error: true, status: undefined }),
    }));
}

function hasFailed({ status, is_error }: JsonObject): boolean | undefined {
  if (status === "failed") return true;
  return typeof is_error === "boolean" ? is_error : undefined;
}

function gateEvents(judge: CallJudge): EventGate {
  const queue = new OrderedEvents();
  const held = new Map<unknown, HeldCall>();
  /** The blocks whose deltas may pass: text, thinking, and tools that the vendor runs. */
  const passing = new Set<unknown>();

  /** Judges a whole call. `stop` passes as it is, since it may say that the call is incomplete. */
  async function release(call: HeldCall, stop: JsonObject): Promise<void> {
    const { start, json } = call;
    held.delete(start.index);
    const opening = asObject(start.content_block);
    const written = { content: [{ ...opening, input: json || opening.input }] };
    const message = await judgeCallsIn(written, callsIn, judge);
    const { input, ...block } = asObject(objectsIn(message.content)[0]);
    const rest = [
      argumentsEvent(start.index, asString(input) || JSON.stringify(input ?? {})),
      stop,
    ];
    if (!call.isAnnounced) return call.fill([startEvent(start, block), ...rest]);
    // The agent has the tool's name already, and that tool might run with no arguments at all.
    if (block.name !== opening.name) throw new Error("a call that streamed for minutes was denied");
    call.fill(rest);
  }

  async function pass(event: JsonObject): Promise<JsonObject[]> {
    if (event === END_OF_STREAM && [...held.values()].some((call) => call.isAnnounced)) {
      throw new Error("it ended in the middle of a call");
    }
    const call = held.get(event.index);
    switch (event.type) {
      case "message_start":
        return [await judgeCallsIn(event, ({ message }) => callsIn(asObject(message)), judge)];
      case "content_block_start":
        if (call) await release(call, stopEvent(event.index));
        if (asObject(event.content_block).type !== "tool_use") {
          passing.add(event.index);
          return queue.advance(event);
        }
        passing.delete(event.index);
        held.set(event.index, {
          start: event,
          json: "",
          isAnnounced: false,
          fill: queue.reserve(),
        });
        return queue.advance();
      case "content_block_delta": {
        const { partial_json } = asObject(event.delta);
        if (call) {
          call.json += asString(partial_json);
          return [];
        }
        if (partial_json && !passing.has(event.index)) {
          throw new Error("arguments came after their call's end");
        }
        return queue.advance(event);
      }
      case "content_block_stop":
        if (!call) return queue.advance(event);
        await release(call, event);
        return queue.advance();
      case "message_delta":
      case "message_stop":
        // A block that ran into the token limit may have no end of its own.
        for (const [index, open] of held) await release(open, stopEvent(index));
        return queue.advance(event);
      default:
        return [event];
    }
  }

  function keepAlive(heldMs: number): JsonObject[] {
    // Only the first held call can be announced, because nothing waits in front of it.
    const [call] = held.values();
    if (!call) return [{ type: "ping" }];
    const emptyPiece = argumentsEvent(call.start.index, "");
    if (call.isAnnounced) return [emptyPiece];
    if (heldMs < ANNOUNCE_AFTER_MS) return [{ type: "ping" }];
    call.isAnnounced = true;
    return [startEvent(call.start, asObject(call.start.content_block)), emptyPiece];
  }

  return { pass, keepAlive };
}

function startEvent(start: JsonObject, block: JsonObject): JsonObject {
  return { ...start, content_block: { ...block, input: {} } };
}

function argumentsEvent(index: unknown, partial_json: string): JsonObject {
  return { type: "content_block_delta", index, delta: { type: "input_json_delta", partial_json } };
}

function stopEvent(index: unknown): JsonObject {
  return { type: "content_block_stop", index };
}
