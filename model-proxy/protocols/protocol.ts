import type { Action } from "../../guard/types.ts";
import { isRecord, type Json } from "../json.ts";

/** A tool call as the model made it. */
export interface WireCall {
  id?: string;
  tool: string;
  /** A string for a tool that takes free text. `undefined` when the arguments are not valid JSON. */
  input: unknown;
  /** What it does, for a tool that the protocol itself defines. */
  actions?: Action[];
}

/** Gives the call to release: the same object, or another in its place. */
export type Judge = (call: WireCall) => Promise<WireCall>;

/** A call in a parsed message, and the way to put another there. */
export interface CallSlot {
  call: WireCall;
  replace(call: WireCall): void;
}

/** A tool's result in a parsed request. */
export interface ResultSlot {
  id?: string;
  /** The call that it answers, where the request holds it. */
  call?: WireCall;
  text: string;
  /** Absent where the agent does not say. */
  failed?: boolean;
  replace(text: string): void;
}

/** Takes each event of one streamed reply, and gives those that may pass now. It never changes an event in place. */
export type EventGate = (event: Json) => Promise<Json[]>;

/** Where one wire protocol keeps its calls and results. Each function throws on a call that it cannot read. */
export interface WireProtocol {
  callsIn(reply: Json): CallSlot[];
  resultsIn(request: Json): ResultSlot[];
  gateEvents(judge: Judge): EventGate;
  /** An event that clients ignore. It shows them that the stream is alive while a long call is held. */
  keepAlive?: Json;
}

/** What an `EventGate` is given for the `[DONE]` line that ends some streams, and again at the end of each. */
export const DONE: Json = Object.freeze({});

/** The message with each of its calls judged: the same object when none was replaced. */
export async function judged(
  message: Json,
  callsIn: WireProtocol["callsIn"],
  judge: Judge,
): Promise<Json> {
  if (callsIn(message).length === 0) return message;
  const copy = structuredClone(message);
  let changed = false;
  for (const { call, replace } of callsIn(copy)) {
    const released = await judge(call);
    if (released !== call) replace(released);
    changed ||= released !== call;
  }
  return changed ? copy : message;
}

/** Arguments that travel as JSON text. No text means no arguments. */
export function parseArguments(text: unknown): unknown {
  if (typeof text !== "string") return text ?? {};
  try {
    const value: unknown = JSON.parse(text.trim() || "{}");
    // Some agents decode a second time when they get a string, and would then run what nobody has read.
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The reverse of `parseArguments`. Free text stays as it is. */
export function argumentsText({ input }: WireCall): string {
  return typeof input === "string" ? input : JSON.stringify(input);
}

/** Gives each result the latest call before it that has its id. Some servers use the same ids in every turn. */
export function paired(history: (CallSlot | ResultSlot)[]): ResultSlot[] {
  const calls = new Map<string | undefined, WireCall>();
  return history.flatMap((slot) => {
    if ("text" in slot) return [{ ...slot, call: calls.get(slot.id) }];
    calls.set(slot.call.id, slot.call);
    return [];
  });
}
