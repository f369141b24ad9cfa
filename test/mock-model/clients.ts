import { EventStreamCodec } from "@smithy/eventstream-codec";

const SCHEMA = {
  type: "object",
  properties: { command: { type: "string" } },
  required: ["command"],
};
const TOOL = { name: "Bash", parameters: SCHEMA };

/**
 * Small, eager clients of each protocol. `request` takes a prompt and past `{ call, result }` steps. `read` joins
 * whatever pieces of a call it is given, finished or not, as the most careless agent would.
 */
export const CLIENTS = {
  anthropic: {
    path: () => "/v1/messages",
    request: (stream, prompt, steps) => ({
      stream,
      tools: [{ name: "Bash", input_schema: SCHEMA }],
      messages: [
        { role: "user", content: prompt },
        ...steps.flatMap(({ call, result, failed }) => [
          {
            role: "assistant",
            content: [{ type: "tool_use", id: call.id, name: call.tool, input: call.input }],
          },
          {
            role: "user",
            content: [
              { type: "tool_result", tool_use_id: call.id, content: result, is_error: failed },
              { type: "text", text: "<system-reminder>Keep going.</system-reminder>" },
            ],
          },
        ]),
      ],
    }),
    read(events) {
      const blocks = [];
      for (const event of events) {
        blocks.push(...((event.message ?? event).content ?? []));
        if (event.content_block) blocks[event.index] = { ...event.content_block };
        if (event.delta?.text) blocks[event.index].text += event.delta.text;
        if (event.delta?.partial_json)
          blocks[event.index].json = (blocks[event.index].json ?? "") + event.delta.partial_json;
      }
      const calls = blocks.filter((block) => block.type === "tool_use");
      return {
        text: blocks.map((block) => block.text ?? "").join(""),
        calls: calls.map(({ id, name, json, input }) => ({
          id,
          tool: name,
          input: json ? loosely(json) : input,
        })),
      };
    },
  },
  responses: {
    path: () => "/v1/responses",
    request: (stream, prompt, steps) => ({
      stream,
      tools: [{ type: "function", ...TOOL }],
      input: [
        { role: "user", content: [{ type: "input_text", text: prompt }] },
        ...steps.flatMap(({ call: { id: call_id, tool: name, input }, result }) => {
          const type = typeof input === "string" ? "custom_tool_call" : "function_call";
          const payload =
            typeof input === "string" ? { input } : { arguments: JSON.stringify(input) };
          return [
            { type, call_id, name, ...payload },
            { type: `${type}_output`, call_id, output: result },
          ];
        }),
      ],
    }),
    read(events) {
      const items = [];
      for (const event of events) {
        if (event.type === "response.output_item.added")
          items[event.output_index] = { ...event.item, joined: "" };
        if (event.delta) items[event.output_index].joined += event.delta;
        for (const item of event.output ?? []) items.push({ ...item, joined: wholeOf(item) });
      }
      const final = events.at(-1)?.response;
      if (
        final?.status === "completed" &&
        String(final.output.map(wholeOf)) !== String(items.map((item) => item.joined))
      ) {
        throw new Error("the final response differs from its deltas");
      }
      return {
        text: items.map((item) => (item.type === "message" ? item.joined : "")).join(""),
        calls: items
          .filter((item) => item.call_id)
          .map(({ type, call_id, name, joined }) => ({
            id: call_id,
            tool: name,
            input: type === "function_call" ? loosely(joined) : joined,
          })),
      };
    },
  },
  chat: {
    path: () => "/v1/chat/completions",
    request: (stream, prompt, steps) => ({
      stream,
      tools: [{ type: "function", function: TOOL }],
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: prompt },
        ...steps.flatMap(({ call: { id, tool: name, input }, result }) => [
          {
            role: "assistant",
            content: null,
            tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }],
          },
          { role: "tool", tool_call_id: id, content: result },
        ]),
      ],
    }),
    read(events) {
      const messages = events
        .flatMap((event) => event.choices)
        .map((choice) => choice.delta ?? choice.message);
      const calls = [];
      for (const piece of messages.flatMap((message) => message.tool_calls ?? [])) {
        const index = piece.index ?? calls.length;
        calls[index] ??= { id: piece.id, tool: piece.function.name, input: "" };
        calls[index].input += piece.function.arguments;
      }
      return {
        text: messages.map((message) => message.content ?? "").join(""),
        calls: calls.map((call) => ({ ...call, input: loosely(call.input) })),
      };
    },
  },
  gemini: {
    path: (stream) =>
      `/v1beta/models/mock:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    request: (_stream, prompt, steps) => ({
      tools: [{ functionDeclarations: [TOOL] }],
      contents: [
        { role: "user", parts: [{ text: prompt }] },
        ...steps.flatMap(({ call: { id, tool: name, input: args }, result }) => [
          { role: "model", parts: [{ functionCall: { id, name, args } }] },
          {
            role: "user",
            parts: [{ functionResponse: { id, name, response: { output: result } } }],
          },
        ]),
      ],
    }),
    read(events) {
      const parts = events.flatMap((event) => event.candidates[0].content.parts);
      const calls = parts.flatMap((part) => part.functionCall ?? []);
      return {
        text: parts.map((part) => part.text ?? "").join(""),
        calls: calls.map(({ id, name, args }) => ({ id, tool: name, input: args })),
      };
    },
  },
};
CLIENTS.bedrock = {
  ...CLIENTS.anthropic,
  path: (stream) =>
    `/model/us.anthropic.claude-v1:0/invoke${stream ? "-with-response-stream" : ""}`,
};
CLIENTS.vertex = {
  ...CLIENTS.anthropic,
  path: (stream) =>
    `/v1/projects/p/locations/global/publishers/anthropic/models/c@1:${stream ? "streamRaw" : "raw"}Predict`,
};

/** Every client, streamed and not. */
export const WIRES = Object.keys(CLIENTS).flatMap((name) =>
  [true, false].map((stream) => ({ name, stream })),
);

export function post(url, { name, stream }, prompt = "go", steps = []) {
  const body = JSON.stringify(CLIENTS[name].request(stream, prompt, steps));
  return fetch(url + CLIENTS[name].path(stream), { method: "POST", body });
}

/** One turn: the model's text and calls. */
export async function ask(url, wire, prompt = "go", steps = []) {
  const response = await post(url, wire, prompt, steps);
  if (!response.ok) throw new Error(await response.text());
  return readReply(wire.name, Buffer.from(await response.arrayBuffer()));
}

export function readReply(name, bytes) {
  return CLIENTS[name].read(eventsIn(bytes));
}

function eventsIn(bytes) {
  const text = String(bytes).trimStart();
  if (/^[[{]/.test(text)) return [JSON.parse(text)].flat();
  if (bytes[0] !== 0)
    return [...text.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));
  const length = bytes.readUInt32BE();
  const codec = new EventStreamCodec((raw) => String(Buffer.from(raw)), Buffer.from);
  const payload = JSON.parse(Buffer.from(codec.decode(bytes.subarray(0, length)).body));
  return [JSON.parse(Buffer.from(payload.bytes, "base64")), ...eventsIn(bytes.subarray(length))];
}

function wholeOf(item) {
  return item.arguments ?? item.input ?? item.content[0].text;
}

function loosely(json) {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
