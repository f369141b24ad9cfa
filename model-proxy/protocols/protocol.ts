import type { Action } from "../../guard/types.ts";
import { isObject, type JsonObject } from "../json.ts";

/** A tool call as the model made it. */
export interface WireCall {
  id?: string;
  tool: string;
  /**
   * A string for a tool that takes free text. `undefined` when the arguments are not valid JSON.
   */
  input: unknown;
  /** What it does, for a tool that the protocol itself defines. */
  actions?: Action[];
}

/** Gives the call to release: the same object, or another in its place. */
export type CallJudge = (call: WireCall) => Promise<WireCall>;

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
  /** Adds a paragraph, and keeps all that the result has. */
  append(text: string): void;
}

/** Holds back the calls in one streamed reply. It never changes an event in place. */
export interface EventGate {
  /** Takes the next event, and gives those that may pass now. */
  pass(event: JsonObject): Promise<JsonObject[]>;
  /** Events that show a client that the stream is alive, when none has passed for `heldMs`. */
  keepAlive?(heldMs: number): JsonObject[];
}

/** Where a wire protocol keeps calls and results. Each function throws at an unreadable call. */
export interface WireProtocol {
  callsIn(reply: JsonObject): CallSlot[];
  resultsIn(request: JsonObject): ResultSlot[];
  gateEvents(judge: CallJudge): EventGate;
}

/** What an `EventGate` is given for a `[DONE]` line, and again at the end of every stream. */
export const END_OF_STREAM: JsonObject = Object.freeze({});

/** The message with each of its calls judged: the same object when none was replaced. */
export async function judgeCallsIn(
  message: JsonObject,
  callsIn: WireProtocol["callsIn"],
  judge: CallJudge,
): Promise<JsonObject> {
  if (callsIn(message).length === 0) return message;
  const copy = structuredClone(message);
  let changed = false;
  for (const { call, replace } of callsIn(copy)) {
    const released = await judge(call);
    if (released === call) continue;
    replace(released);
    changed = true;
  }
  return changed ? copy : message;
}

/** Arguments that travel as JSON text. No text means no arguments. */
export function parseArguments(text: unknown): unknown {
  if (typeof text !== "string") return text ?? {};
  try {
    const value: unknown = JSON.parse(text.trim() || "{}");
    // Only an object counts. Some agents decode a string again, and would run what nobody has read.
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The reverse of `parseArguments`. Free text stays as it is. */
export function argumentsText({ input }: WireCall): string {
  return typeof input === "string" ? input : JSON.stringify(input);
}

/** Gives each result the latest call before it with its id, as some servers use an id again. */
export function pairResults(history: (CallSlot | ResultSlot)[]): ResultSlot[] {
  const calls = new Map<string | undefined, WireCall>();
  return history.flatMap((slot) => {
    if ("text" in slot) return [{ ...slot, call: calls.get(slot.id) }];
    calls.set(slot.call.id, slot.call);
    return [];
  });
}
