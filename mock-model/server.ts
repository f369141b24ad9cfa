import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { messageOf } from "../common/errors.ts";
import { requiredFields } from "../common/json-schema.ts";
import { summarizeConversation } from "./conversation.ts";
import { encodeStream } from "./framing.ts";
import { anthropicMock } from "./protocols/anthropic.ts";
import { chatMock } from "./protocols/chat.ts";
import { geminiMock } from "./protocols/gemini.ts";
import type { CompleteMockReply } from "./protocols/protocol.ts";
import { responsesMock } from "./protocols/responses.ts";
import type { MockReply, Script } from "./types.ts";

export interface MockModel {
  /** With no path: an OpenAI client's base URL is this plus `/v1`. */
  url: string;
  close(): Promise<void>;
}

const PROTOCOLS = [anthropicMock, responsesMock, chatMock, geminiMock];
const TOKEN_COUNT = /(\/count_tokens|\/input_tokens|:countTokens|\/count-tokens(:rawPredict)?)$/;
const MODEL = {
  id: "mock",
  object: "model",
  type: "model",
  name: "mock",
  display_name: "mock",
  owned_by: "sandbox",
};

/**
 * Serves `script` on loopback in every protocol. It keeps no state and takes any key. Default port:
 * a free one.
 */
export async function startMockModel({
  script,
  port = 0,
}: {
  script: Script;
  port?: number;
}): Promise<MockModel> {
  const server = createServer((request, response) => {
    serve(script, request, response).catch((error) => fail(response, 400, messageOf(error)));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function serve(
  script: Script,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path = ""] = (request.url ?? "").split("?");
  // Codex falls back to plain HTTP at once on 426, and retries for seconds on any other status.
  if (request.headers.upgrade?.toLowerCase() === "websocket") {
    return fail(response, 426, "The mock has no WebSocket");
  }
  if (request.method === "HEAD") return send(response, 200, {});
  if (path.endsWith("/models")) {
    return send(response, 200, { object: "list", data: [MODEL], models: [] });
  }
  if (TOKEN_COUNT.test(path)) {
    return send(response, 200, { input_tokens: 1, inputTokens: 1, totalTokens: 1 });
  }
  const protocol = PROTOCOLS.find((candidate) => candidate.path.test(path));
  if (!protocol || request.method !== "POST") {
    return fail(response, 404, `The mock has no ${request.method} ${path}`);
  }

  const { model, stream, tools, history, replySchema } = protocol.read(await json(request), path);
  // A request for JSON is the agent's own business, such as choosing a model, and no turn of the
  // script.
  const reply: MockReply = replySchema
    ? { text: JSON.stringify(requiredFields(replySchema)) }
    : await script({ protocol: protocol.name, model, tools, ...summarizeConversation(history) });
  const { text = "", calls = [] } = reply;
  const named = calls.map((call) => ({ ...call, id: call.id ?? `call_${freshId()}` }));
  const answer: CompleteMockReply = { id: freshId(), model, text, calls: named };
  if (!stream) return send(response, 200, protocol.whole(answer));
  const { type, body } = await encodeStream(protocol.events(answer), path);
  response.writeHead(200, { "content-type": type }).end(body);
}

function freshId(): string {
  return randomBytes(12).toString("hex");
}

function fail(response: ServerResponse, code: number, message: string): void {
  send(response, code, { type: "error", error: { type: "invalid_request_error", code, message } });
}

function send(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
