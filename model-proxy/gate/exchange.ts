import { setImmediate } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import type { Provider } from "../../harnesses/types.ts";
import type { WireGate } from "../gate.ts";
import { asObject, type JsonObject } from "../json.ts";
import { anthropicWire } from "../protocols/anthropic.ts";
import { chatWire } from "../protocols/chat.ts";
import { geminiWire } from "../protocols/gemini.ts";
import type { CallJudge, ResultSlot, WireProtocol } from "../protocols/protocol.ts";
import { responsesWire } from "../protocols/responses.ts";
import { type ReplyReader, readerFor } from "./readers.ts";
import { STAND_IN_MARKER, standInReason } from "./stand-in.ts";

/** One request and its reply, on their way through the gate. */
export interface Exchange {
  /** The request, with what the gate has to tell the model in its results. */
  body: Buffer;
  /** What the agent may see of a successful reply. It throws at what it cannot read. */
  filter(reply: AsyncIterable<Buffer>, contentType: string): AsyncIterable<string | Uint8Array>;
}

const debug = debugLog("gate");

const PARSE_LATER_BYTES = 32 * 1024;
const PROTOCOLS: Record<Provider["protocol"], WireProtocol> = {
  anthropic: anthropicWire,
  responses: responsesWire,
  chat: chatWire,
  gemini: geminiWire,
};

/** Shows the gate a request. Throws once the gate has stopped the run. */
export function openExchange(gate: WireGate, name: Provider["protocol"], body: Buffer): Exchange {
  const protocol = PROTOCOLS[name];
  const begin = once(() => showResults(gate, protocol, body));
  const judge: CallJudge = (call) => begin().judge(call);
  // Parsing a long conversation takes milliseconds, so that waits until the reply's text is
  // flowing, unless the request has to be changed.
  const parsesNow = body.length < PARSE_LATER_BYTES || gate.hasNotes() || hasEmptiedCall(body);

  async function* reportingErrors(
    pieces: AsyncIterable<string | Uint8Array>,
  ): AsyncGenerator<string | Uint8Array> {
    try {
      yield* pieces;
    } catch (cause) {
      const what = "the rest of a reply was withheld, as it could not be checked for tool calls";
      const problem = `${what}: ${messageOf(cause)}`;
      gate.unreadable(problem);
      throw new Error(problem, { cause });
    }
  }

  return {
    body: parsesNow ? begin().body : body,
    async *filter(reply, contentType) {
      let read: ReplyReader | undefined;
      let isParsed = parsesNow;
      for await (const chunk of reply) {
        read ??= await readerFor(chunk, contentType, protocol, judge);
        if (read) yield* reportingErrors(read(chunk));
        // OpenRouter and DeepSeek send white space before a slow reply, so that the client waits.
        else if (chunk.length > 0) yield "\n";
        if (!isParsed) await setImmediate().then(begin);
        isParsed = true;
      }
      if (read) yield* reportingErrors(read(undefined));
    },
  };
}

function hasEmptiedCall(body: Buffer): boolean {
  return body.includes(`${STAND_IN_MARKER}"`) || body.includes(`${STAND_IN_MARKER}\\"`);
}

/** Gives the gate a request's results, and puts into them what the gate has to tell the model. */
function showResults(
  gate: WireGate,
  protocol: WireProtocol,
  body: Buffer,
): { judge: CallJudge; body: Buffer } {
  const { request, results } = parseRequest(protocol, body);
  const judge = gate.begin(results);
  let changed = false;
  for (const result of results) {
    // The agent answers an emptied call with its own complaint. The model is to read the reason.
    const reason = result.call && standInReason(result.call);
    const note = gate.noteFor(result);
    if (reason) result.replace(reason);
    else if (note) result.append(`[${note}]`);
    if (reason || note) changed = true;
  }
  return { judge, body: changed ? Buffer.from(JSON.stringify(request)) : body };
}

/** A request whose history cannot be read has no results. Its reply is judged all the same. */
function parseRequest(
  protocol: WireProtocol,
  body: Buffer,
): { request?: JsonObject; results: ResultSlot[] } {
  try {
    const request = asObject(JSON.parse(body.toString()));
    return { request, results: protocol.resultsIn(request) };
  } catch (error) {
    // A parser's message quotes the body, so only the kind of error is logged.
    debug(`a request's results could not be read: ${(error as Error).name}`);
    return { results: [] };
  }
}
