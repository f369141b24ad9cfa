import { type Json, record, records, stringOf } from "../json.ts";
import { Line } from "./line.ts";
import {
  type CallSlot,
  type EventGate,
  type Judge,
  judged,
  paired,
  type WireProtocol,
} from "./protocol.ts";
import { callsOf, OWN_TOOLS, resultsOf } from "./responses-items.ts";

/** OpenAI Responses. A call is an output item. It appears whole when it is done, and again in the final response. */
export const responses: WireProtocol = {
  callsIn,
  resultsIn: (request) =>
    paired(records(request.input).flatMap((item) => [...callsOf(item), ...resultsOf(item)])),
  gateEvents,
  keepAlive: { type: "keepalive" },
};

const PIECE_OF_A_CALL =
  /^response\.(function_call_arguments|custom_tool_call_input|shell_call_command|apply_patch_call)/;
const LAST_EVENT = /^response\.(completed|incomplete|failed)$/;

function callsIn(response: Json): CallSlot[] {
  return records(response.output).flatMap(callsOf);
}

function gateEvents(judge: Judge): EventGate {
  const line = new Line();
  /** By call id. */
  const held = new Map<unknown, { added: Json; fill(events: Json[]): void }>();
  const callsOfItem = ({ item }: Json): CallSlot[] => callsOf(record(item));

  /** Some gateways show the end of a call only in the final response. */
  function releaseAll(response: Json): void {
    for (const [id, { added, fill }] of held) {
      const item = records(response.output).find(
        (one) => one.call_id === id && callsOf(one).length > 0,
      );
      const finished = item && response.status === "completed";
      fill(finished ? replay({ ...added, type: "response.output_item.done", item }) : []);
    }
    held.clear();
  }

  return async (event) => {
    const { type, output_index } = event;
    if (PIECE_OF_A_CALL.test(stringOf(type))) return [];
    if (callsOfItem(event).length === 0) {
      const passed = await judged(event, ({ response }) => callsIn(record(response)), judge);
      if (LAST_EVENT.test(stringOf(type))) releaseAll(record(passed.response));
      return output_index === undefined ? [...line.advance(), passed] : line.advance(passed);
    }
    const id = record(event.item).call_id;
    const call = held.get(id) ?? { added: event, fill: line.reserve() };
    held.set(id, call);
    if (type !== "response.output_item.done") return [];
    held.delete(id);
    call.fill(replay(await judged(event, callsOfItem, judge)));
    return line.advance();
  };
}

/** The events of a call that was held, made anew from what was judged. */
function replay(done: Json): Json[] {
  const item = record(done.item);
  const added = { ...done, type: "response.output_item.added" };
  const streamed = OWN_TOOLS.get(item.type);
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
