import { asObject, asString, type JsonObject, objectsIn } from "../json.ts";
import { OrderedEvents } from "./ordered-events.ts";
import {
  type CallJudge,
  type CallSlot,
  type EventGate,
  judgeCallsIn,
  pairResults,
  type WireProtocol,
} from "./protocol.ts";
import { AGENT_TOOL_ITEMS, itemCallsOf, itemResultsOf } from "./responses-items.ts";

/** OpenAI Responses. A call is an output item, shown whole when done and again at the end. */
export const responsesWire: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    pairResults(
      objectsIn(request.input).flatMap((item) => [...itemCallsOf(item), ...itemResultsOf(item)]),
    ),
  gateEvents,
};

const PIECE_OF_A_CALL =
  /^response\.(function_call_arguments|custom_tool_call_input|shell_call_command|apply_patch_call)/;
const LAST_EVENT = /^response\.(completed|incomplete|failed)$/;

function callsIn(response: JsonObject): CallSlot[] {
  return objectsIn(response.output).flatMap(itemCallsOf);
}

function gateEvents(judge: CallJudge): EventGate {
  const queue = new OrderedEvents();
  /** By call id. */
  const held = new Map<unknown, { added: JsonObject; fill(events: JsonObject[]): void }>();
  const callsOfItem = ({ item }: JsonObject): CallSlot[] => itemCallsOf(asObject(item));

  /** Releases the calls still held. Some gateways show a call's end only in the final response. */
  function releaseAll(response: JsonObject): void {
    for (const [id, { added, fill }] of held) {
      const item = objectsIn(response.output).find(
        (one) => one.call_id === id && itemCallsOf(one).length > 0,
      );
      const finished = item && response.status === "completed";
      fill(finished ? replay({ ...added, type: "response.output_item.done", item }) : []);
    }
    held.clear();
  }

  async function pass(event: JsonObject): Promise<JsonObject[]> {
    const { type, output_index } = event;
    if (PIECE_OF_A_CALL.test(asString(type))) return [];
    if (callsOfItem(event).length === 0) {
      const passed = await judgeCallsIn(
        event,
        ({ response }) => callsIn(asObject(response)),
        judge,
      );
      if (LAST_EVENT.test(asString(type))) releaseAll(asObject(passed.response));
      return output_index === undefined ? [...queue.advance(), passed] : queue.advance(passed);
    }
    const id = asObject(event.item).call_id;
    const call = held.get(id) ?? { added: event, fill: queue.reserve() };
    held.set(id, call);
    if (type !== "response.output_item.done") return [];
    held.delete(id);
    call.fill(replay(await judgeCallsIn(event, callsOfItem, judge)));
    return queue.advance();
  }

  return { pass, keepAlive: () => [{ type: "keepalive" }] };
}

/** The events of a call that was held, made anew from what was judged. */
function replay(done: JsonObject): JsonObject[] {
  const item = asObject(done.item);
  const added = { ...done, type: "response.output_item.added" };
  const streamed = AGENT_TOOL_ITEMS.get(item.type);
  if (!streamed) return [added, done];
  const { field, events } = streamed;
  const place = {
    sequence_number: done.sequence_number,
    output_index: done.output_index,
    item_id: item.id,
  };
  return [
    { ...added, item: { ...item, status: "in_progress", [field]: "" } },
    { type: `${events}.delta`, ...place, delta: item[field] },
    { type: `${events}.done`, ...place, name: item.name, [field]: item[field] },
    done,
  ];
}
