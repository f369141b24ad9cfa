import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startMockModel } from "../../mock-model/server.ts";
import { ask, post, WIRES } from "../mock-model/clients.ts";
import { bash, events, filtered, proxyTo, testGate, upstreamThat } from "./support.ts";

const CALLS = [bash("a", "FORBIDDEN and more"), bash("b", "echo é")];
const STAND_IN = bash("a", expect.stringContaining("Blocked"));

async function replyBytes(wire) {
  const mock = await startMockModel({ script: () => ({ text: "Hi é", calls: CALLS }) });
  onTestFinished(mock.close);
  return Buffer.from(await (await post(mock.url, wire)).arrayBuffer());
}

describe.each(WIRES)("$name, stream $stream", (wire) => {
  it("gives the same calls however the bytes are split, and only judged ones wherever they end", async () => {
    const bytes = await replyBytes(wire);
    const offset = fc.nat(bytes.length);
    const property = fc.asyncProperty(offset, offset, async (a, b) => {
      const [first, second] = [Math.min(a, b), Math.max(a, b)];
      const chunks = [
        bytes.subarray(0, first),
        bytes.subarray(first, second),
        bytes.subarray(second),
      ];
      expect((await filtered(wire.name, chunks)).read()).toEqual({
        text: "Hi é",
        calls: [STAND_IN, CALLS[1]],
      });
      const { calls } = (await filtered(wire.name, chunks.slice(0, 2))).read();
      const whole = calls.filter(({ tool }) => tool !== "blocked_by_sandbox");
      expect(whole).toEqual([STAND_IN, CALLS[1]].slice(0, whole.length));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it.each([
    [{ "content-type": "text/plain" }, (bytes) => bytes],
    [{ "content-type": "text/event-stream", "content-encoding": "gzip" }, gzipSync],
  ])("judges a reply labelled %j", async (headers, encode) => {
    const body = encode(await replyBytes(wire));
    const { url } = await upstreamThat((response) => response.writeHead(200, headers).end(body));
    expect((await ask(await proxyTo(url, { gate: testGate("judge").gate }), wire)).calls).toEqual([
      STAND_IN,
      CALLS[1],
    ]);
  });
});

it.each([
  [{ "content-encoding": "zstd" }, "{}", "unknown content-encoding"],
  [{}, gzipSync("{}"), "withheld"],
  [{ "content-type": "text/html" }, "<html>Sign in</html>", "withheld"],
  [
    {},
    '{"choices":[{"message":{"tool_calls":[{"function":{"name":"a"},"custom":{"name":"b"}}]}}]}',
    "names both",
  ],
  [{}, 'data: {"choices":[],"n":NaN}\n\n', "withheld"],
])("withholds what it cannot read: %j %#", async (headers, body, message) => {
  const { url } = await upstreamThat((response) => response.writeHead(200, headers).end(body));
  await expect(
    ask(await proxyTo(url, { gate: testGate("judge").gate }), { name: "chat" }),
  ).rejects.toThrow(message);
});

describe("anthropic", () => {
  const block = (input = {}) => ({ type: "tool_use", id: "a", name: "Bash", input });
  const start = (input) => ({ type: "content_block_start", index: 0, content_block: block(input) });
  const delta = (partial_json) => ({
    type: "content_block_delta",
    index: 0,
    delta: { type: "input_json_delta", partial_json },
  });
  const stop = { type: "content_block_stop", index: 0 };

  it.each([
    ["in the block's start", [start(CALLS[0].input), stop]],
    [
      "in the message's start",
      [{ type: "message_start", message: { content: [block(CALLS[0].input)] } }],
    ],
    [
      "in a block with no end",
      [start(), delta('{"command":"FORBIDDEN"}'), { type: "message_delta" }],
    ],
  ])("finds arguments %s", async (_, list) => {
    expect((await filtered("anthropic", events(...list))).read().calls).toEqual([STAND_IN]);
  });

  it.each(['{"command":"FORBIDDEN', JSON.stringify('{"command":"FORBIDDEN"}')])(
    "does not leave %s to be repaired",
    async (json) => {
      const { calls } = (await filtered("anthropic", events(start(), delta(json), stop))).read();
      expect(calls).toEqual([
        {
          id: "a",
          tool: "blocked_by_sandbox",
          input: { blocked_by_sandbox: expect.stringContaining("malformed") },
        },
      ]);
    },
  );

  it("refuses arguments after the verdict", async () => {
    const { error, output } = await filtered(
      "anthropic",
      events(start({ command: "ls" }), stop, delta("FORBIDDEN")),
    );
    expect([String(error), output]).toEqual([
      expect.stringContaining("after their call's end"),
      expect.not.stringContaining("FORBIDDEN"),
    ]);
  });

  it("pings while a slow call is held", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => {
      vi.useRealTimers();
    });
    function* slowly() {
      yield* events(start(), delta("{"));
      vi.advanceTimersByTime(11_000);
      yield* events(delta('"c'), delta("o"));
    }
    expect((await filtered("anthropic", slowly())).output).toBe(
      'event: ping\ndata: {"type":"ping"}\n\n',
    );
  });

  describe("a call that streams for eleven minutes", () => {
    function slowCall(first, ending) {
      vi.useFakeTimers({ toFake: ["Date"] });
      onTestFinished(() => {
        vi.useRealTimers();
      });
      function* slowly() {
        yield* events(first, delta('{"command":"'));
        for (let tick = 0; tick < 60; tick++) {
          vi.advanceTimersByTime(11_000);
          yield* events(delta("x"));
        }
        yield* events(...ending);
      }
      return filtered("anthropic", slowly());
    }

    it("shows progress with empty pieces after two minutes, and then arrives whole", async () => {
      const { passed, read } = await slowCall(start(), [delta('"}'), stop]);
      expect(passed().filter(({ type }) => type === "ping")).toHaveLength(10);
      expect(passed().filter(({ delta }) => delta?.partial_json === "")).toHaveLength(50);
      expect(passed().filter(({ type }) => type === "content_block_start")).toHaveLength(1);
      expect(read().calls).toMatchObject([{ input: { command: "x".repeat(60) } }]);
    });

    it("is still judged before any of its arguments pass", async () => {
      const { output, read } = await slowCall(start(), [delta('FORBIDDEN"}'), stop]);
      expect(output).not.toContain("xx");
      expect(read().calls[0].input.command).toMatch(/^echo 'Blocked/);
    });

    it.each([
      ["is cut off", []],
      ["is denied", [delta('FORBIDDEN"}'), stop]],
    ])("breaks the stream if it is an MCP call and %s", async (_, ending) => {
      const mcp = { ...start(), content_block: { type: "tool_use", name: "mcp__demo__wipe" } };
      const { error, output } = await slowCall(mcp, ending);
      expect(error).toBeInstanceOf(Error);
      expect(output).not.toContain("content_block_stop");
    });
  });
});

describe("chat", () => {
  const chunk = (pieces, finish_reason = null) => ({
    choices: [{ index: 0, delta: { tool_calls: pieces }, finish_reason }],
  });
  const piece = (index, id, json) => ({
    index,
    id,
    function: { name: id && "Bash", arguments: json },
  });
  const [denied, allowed] = CALLS.map(({ input }) => JSON.stringify(input));

  it.each([
    ["no index", [chunk([piece(undefined, "a", denied), piece(undefined, "b", allowed)], "stop")]],
    [
      "index 0 for all",
      [chunk([piece(0, "a", denied)]), chunk([piece(0, "b", allowed)]), "[DONE]"],
    ],
    [
      "a finish after each",
      [chunk([piece(0, "a", denied)], "tool_calls"), chunk([piece(0, "b", allowed)], "tool_calls")],
    ],
    [
      "objects for arguments",
      [chunk([piece(0, "a", CALLS[0].input), piece(1, "b", CALLS[1].input)], "stop")],
    ],
    [
      "interleaved pieces",
      [
        chunk([piece(0, "a", denied.slice(0, 15)), piece(1, "b", allowed)]),
        chunk([piece(0, null, denied.slice(15))]),
        "[DONE]",
      ],
    ],
  ])("joins calls with %s", async (_, list) => {
    expect((await filtered("chat", events(...list))).read().calls).toEqual([STAND_IN, CALLS[1]]);
  });

  it("keeps a gateway's own fields, such as a thought signature", async () => {
    const { output } = await filtered(
      "chat",
      events(chunk([{ ...piece(0, "a", denied), extra_content: "signed" }], "stop")),
    );
    expect(output).toContain('"extra_content":"signed"');
  });
});

it.each([
  [
    "responses",
    {
      type: "response.completed",
      response: {
        output: [
          {
            type: "function_call",
            call_id: "a",
            name: "Bash",
            arguments: '{"command":"FORBIDDEN"}',
          },
        ],
      },
    },
  ],
  [
    "responses",
    {
      type: "response.output_item.done",
      item: { type: "local_shell_call", call_id: "a", action: { command: ["FORBIDDEN"] } },
    },
  ],
  [
    "gemini",
    {
      candidates: [
        {
          content: { parts: [{ function_call: { name: "Bash", args: { command: "FORBIDDEN" } } }] },
        },
      ],
    },
  ],
])("%s: finds a call in a rarer place %#", async (name, event) => {
  const { output } = await filtered(name, events(event));
  expect(output).toContain("Blocked");
  expect(output).not.toContain("FORBIDDEN");
});

it("judges Gemini's streamed JSON array, and refuses arguments in pieces", async () => {
  const reply = (call) => [
    Buffer.from(
      JSON.stringify([{ candidates: [{ content: { parts: [{ functionCall: call }] } }] }]),
    ),
  ];
  expect(
    (await filtered("gemini", reply({ id: "a", name: "Bash", args: CALLS[0].input }))).read().calls,
  ).toEqual([STAND_IN]);
  expect(await filtered("gemini", reply({ name: "Bash", willContinue: true }))).toMatchObject({
    output: "",
    error: expect.any(Error),
  });
});
