import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../common/errors.ts";
import type { Provider } from "../../harnesses/types.ts";
import type { WireGate } from "../gate.ts";
import { type Json, record } from "../json.ts";
import { anthropic } from "../protocols/anthropic.ts";
import { chat } from "../protocols/chat.ts";
import { gemini } from "../protocols/gemini.ts";
import type { Judge, ResultSlot, WireProtocol } from "../protocols/protocol.ts";
import { responses } from "../protocols/responses.ts";
import { type Reader, readerFor } from "./readers.ts";
import { MARKER, reasonIn } from "./stand-in.ts";

/** One request and its reply, on their way through the gate. */
export interface Exchange {
  /** The request to send upstream. */
  body: Buffer;
  /** What the agent may see of a successful reply. It throws rather than pass what it cannot read. */
  filter(reply: AsyncIterable<Buffer>, contentType: string): AsyncIterable<string | Uint8Array>;
}

interface Begun {
  judge: Judge;
  body: Buffer;
}

const PARSE_LATER_BYTES = 32 * 1024;
const PROTOCOLS: Record<Provider["protocol"], WireProtocol> = {
  anthropic,
  responses,
  chat,
  gemini,
};

/** Shows the gate a request. Throws once the gate has stopped the run. */
export function openExchange(gate: WireGate, name: Provider["protocol"], body: Buffer): Exchange {
  const protocol = PROTOCOLS[name];
  // Parsing a long conversation takes milliseconds. Unless it has to be changed, that waits until text is flowing.
  const urgent =
    body.length < PARSE_LATER_BYTES ||
    [`${MARKER}"`, `${MARKER}\\"`].some((key) => body.includes(key));
  let begun = urgent ? begin(gate, protocol, body) : undefined;
  const ready = (): Begun => {
    begun ??= begin(gate, protocol, body);
    return begun;
  };
  const judge: Judge = (call) => ready().judge(call);

  async function* guarded(
    pieces: AsyncIterable<string | Uint8Array>,
  ): AsyncGenerator<string | Uint8Array> {
    try {
      yield* pieces;
    } catch (cause) {
      const problem = `the rest of a reply was withheld, as it could not be checked for tool calls: ${messageOf(cause)}`;
      gate.unreadable(problem);
      throw new Error(problem, { cause });
    }
  }

  return {
    body: begun?.body ?? body,
    async *filter(reply, contentType) {
      let read: Reader | undefined;
      for await (const chunk of reply) {
        read ??= await readerFor(chunk, contentType, protocol, judge);
        if (read) yield* guarded(read(chunk));
        // OpenRouter and DeepSeek send white space while a slow reply is made, so that the client waits.
        else if (chunk.length > 0) yield "\n";
        if (!begun) await setImmediate().then(ready);
      }
      if (read) yield* guarded(read(undefined));
    },
  };
}

function begin(gate: WireGate, protocol: WireProtocol, body: Buffer): Begun {
  const { request, results } = readRequest(protocol, body);
  const judge = gate.begin(results);
  // The agent answered an emptied call with its own complaint. The model is to read the guard's reason.
  const denied = results.filter(({ call }) => call && reasonIn(call));
  for (const { call, replace } of denied) if (call) replace(reasonIn(call));
  return { judge, body: denied.length > 0 ? Buffer.from(JSON.stringify(request)) : body };
}

/** A request that we cannot read is the upstream's to refuse. Its reply is judged all the same. */
function readRequest(
  protocol: WireProtocol,
  body: Buffer,
): { request?: Json; results: ResultSlot[] } {
  try {
    const request = record(JSON.parse(body.toString()));
    return { request, results: protocol.resultsIn(request) };
  } catch {
    return { results: [] };
  }
}
