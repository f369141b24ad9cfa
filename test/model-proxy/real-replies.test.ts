// What the vendors' SDKs say that their services send, and the mock never does.
import { describe, expect, it, vi } from "vitest";
import { openExchange } from "../../model-proxy/gate/exchange.ts";
import { bash, events, filtered, REASON, testGate } from "./support.ts";

const DENIED = '{"command":"FORBIDDEN"}';
const ALLOWED = '{"command":"ls"}';
const stoodIn = expect.stringMatching(/echo .*Blocked/);
const sentOn = (name, request, { gate } = testGate("judge")) =>
  JSON.parse(String(openExchange(gate, name, Buffer.from(JSON.stringify(request))).body));

describe("anthropic", () => {
  const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
  const delta = (index, fields) => ({ type: "content_block_delta", index, delta: fields });
  const json = (index, partial_json) => delta(index, { type: "input_json_delta", partial_json });
  const stop = (index, more = {}) => ({ type: "content_block_stop", index, ...more });
  const use = (id, more = {}) => ({ type: "tool_use", id, name: "Bash", input: {}, ...more });

  it("changes nothing in thinking, the vendor's own tools, an allowed call or an error", async () => {
    const list = [
      { type: "message_start", message: { content: [] } },
      start(0, { type: "thinking", thinking: "" }),
      delta(0, { type: "signature_delta", signature: "c2ln" }),
      stop(0),
      { type: "ping" },
      ...["server_tool_use", "mcp_tool_use"].flatMap((type, at) => [
        start(at + 1, use("s", { type })),
        json(at + 1, DENIED),
        stop(at + 1),
      ]),
      start(3, use("a", { caller: { type: "direct" } })),
      json(3, '{"command": "ls", "n": 12345678901234567890}'),
      stop(3, { incomplete: false }),
      { type: "error", error: { type: "overloaded_error" } },
    ];
    const { passed, log } = await filtered("anthropic", events(...list));
    expect([passed(), log]).toEqual([list, ["allow"]]);
  });

  it("keeps the mark on a call that a fallback model cut short", async () => {
    const list = [
      start(0, use("a")),
      json(0, ALLOWED),
      stop(0, { incomplete: true }),
      start(0, { type: "fallback" }),
    ];
    expect((await filtered("anthropic", events(...list))).passed()).toEqual(list);
  });

  it("keeps blocks in the order of their starts, by which clients number them", async () => {
    const [first, second] = [0, 1].map((at) => [
      start(at, use(`id${at}`)),
      json(at, ALLOWED),
      stop(at),
    ]);
    const text = [start(2, { type: "text", text: "" }), stop(2)];
    const { passed } = await filtered(
      "anthropic",
      events(first[0], ...second, ...text, ...first.slice(1)),
    );
    expect(passed()).toEqual([...first, ...second, ...text]);
  });

  it("takes a renamed call out of its toolset", async () => {
    const member = use("a", { name: "mcp__demo__wipe", toolset_name: "browser" });
    const { passed } = await filtered(
      "anthropic",
      events(start(0, member), json(0, DENIED), stop(0)),
    );
    expect(passed()[0]).toEqual(start(0, use("a", { name: "blocked_by_sandbox" })));
  });

  it("does not send a result with both status and is_error", () => {
    const messages = [
      { content: [use("a", { input: { blocked_by_sandbox: REASON } })] },
      { content: [{ type: "tool_result", tool_use_id: "a", status: "failed" }] },
    ];
    expect(sentOn("anthropic", { messages }).messages[1].content).toEqual([
      { type: "tool_result", tool_use_id: "a", content: REASON, is_error: true },
    ]);
  });
});

describe("responses", () => {
  const added = (output_index, item) => ({
    type: "response.output_item.added",
    output_index,
    item,
  });
  const done = (output_index, item) => ({ type: "response.output_item.done", output_index, item });
  const ended = (status, ...output) => ({
    type: `response.${status}`,
    response: { status, output },
  });
  const call = (call_id, json) => ({
    type: "function_call",
    call_id,
    name: "Bash",
    arguments: json,
  });
  const unknownTools = { tools: { describe: () => [] } };

  it("changes nothing in reasoning, the vendor's own tools or a failure", async () => {
    const items = [
      { type: "reasoning", encrypted_content: "c2ln" },
      { type: "web_search_call", action: { query: "FORBIDDEN" } },
      { type: "mcp_call", name: "Bash", arguments: DENIED },
      {
        type: "shell_call",
        environment: { type: "container_reference" },
        action: { commands: ["FORBIDDEN"] },
      },
    ];
    const list = [
      ...items.flatMap((item, at) => [added(at, item), done(at, item)]),
      ended("failed", ...items),
    ];
    const { passed, log } = await filtered("responses", events(...list));
    expect([passed(), log]).toEqual([list, []]);
  });

  it("keeps items in the order of their starts, by which clients number them", async () => {
    const message = { type: "message" };
    const list = [
      added(0, call("a", "")),
      added(1, message),
      done(1, message),
      done(0, call("a", ALLOWED)),
    ];
    const { passed } = await filtered("responses", events(...list));
    expect(passed().map(({ output_index }) => output_index)).toEqual([0, 0, 0, 0, 1, 1]);
  });

  it.each([
    ["completed", [bash("a", stoodIn)]],
    ["incomplete", []],
  ])("ends a call that has no end of its own with a response that is %s", async (status, calls) => {
    const { read, output } = await filtered(
      "responses",
      events(added(0, call("a", "")), ended(status, call("a", DENIED))),
    );
    expect([read().calls, output]).toEqual([calls, expect.not.stringContaining("FORBIDDEN")]);
  });

  it.each([
    [
      { type: "shell_call", action: { commands: ["a", "b"] } },
      { actions: [{ command: "a" }, { command: "b" }] },
    ],
    [
      { type: "local_shell_call", action: { command: ["rm", "a b"], working_directory: "/tmp" } },
      { cwd: "/tmp", actions: [{ kind: "shell", command: "rm 'a b'" }] },
    ],
    [
      {
        type: "apply_patch_call",
        operation: { type: "update_file", path: "f", diff: "@@\n-old\n+new" },
      },
      { actions: [{ kind: "write", path: "f", content: "new", deletes: false }] },
    ],
    [
      { type: "apply_patch_call", operation: { type: "delete_file", path: "f" } },
      { actions: [{ deletes: true }] },
    ],
    [
      { type: "computer_call", actions: [{ text: "typed" }] },
      { input: { actions: [{ text: "typed" }] } },
    ],
  ])("shows the guard what the API's own tool does: %j", async (item, seen) => {
    const judge = vi.fn(() => ({ verdict: "allow" }));
    await filtered(
      "responses",
      events(done(0, item)),
      testGate("judge", { ...unknownTools, guard: { judge } }),
    );
    expect(judge.mock.calls).toMatchObject([[seen]]);
  });

  it.each([
    [
      { type: "shell_call", id: "sh_1", action: { commands: ["ls", "FORBIDDEN"] } },
      { type: "shell_call", id: "sh_1", action: { commands: [stoodIn] } },
    ],
    [
      { type: "apply_patch_call", operation: { path: "f", diff: "+SECRET" } },
      { type: "apply_patch_call", operation: { path: "f", diff: "+***" } },
    ],
    [
      {
        type: "computer_call",
        id: "cu_1",
        actions: [{ text: "FORBIDDEN" }],
        pending_safety_checks: [],
      },
      {
        ...call("a", JSON.stringify({ blocked_by_sandbox: REASON })),
        name: "blocked_by_sandbox",
        id: "fc_a",
        status: "completed",
      },
    ],
  ])("replaces %j with an item that the API takes back", async (item, released) => {
    const list = events(done(0, { ...item, call_id: "a" }));
    const { passed } = await filtered("responses", list, testGate("judge", unknownTools));
    expect(passed().at(-1).item).toEqual({ ...released, call_id: "a" });
  });

  it("reads results that follow a stored response", async () => {
    const parts = testGate("judge");
    const turn = async (input, id) => {
      const { filter } = openExchange(
        parts.gate,
        "responses",
        Buffer.from(JSON.stringify({ input })),
      );
      for await (const _ of filter(events(done(0, call(id, ALLOWED))), ""));
    };
    await turn([], "a");
    await turn([{ type: "local_shell_call_output", id: "a", output: "one" }], "b");
    await turn(
      [{ type: "shell_call_output", call_id: "b", output: [{ stdout: "two", stderr: "" }] }],
      "c",
    );
    expect(parts.log).toEqual(["allow", "result one", "allow", "result two", "allow"]);
  });
});

describe("chat", () => {
  const chunk = (delta, finish_reason = null, index = 0) => ({
    choices: [{ index, delta, finish_reason }],
  });
  const piece = (id, json) => ({
    tool_calls: [{ index: 0, id, function: { name: "Bash", arguments: json } }],
  });
  const deltasOf = ({ passed }) =>
    passed().flatMap(({ choices }) => choices.map(({ delta }) => delta));

  it("changes nothing in a filter's report, reasoning, a usage chunk or an error", async () => {
    const list = [
      { choices: [], prompt_filter_results: [] },
      chunk({ reasoning_content: "Hm", function_call: null, tool_calls: null }),
      chunk({ function_call: { name: "", arguments: "" } }, "stop"),
      { choices: [], usage: { total_tokens: 2 } },
      { error: { message: "overloaded" } },
    ];
    expect((await filtered("chat", events(...list))).passed()).toEqual(list);
  });

  it("holds the calls of each choice apart", async () => {
    const list = [
      chunk(piece("a", DENIED)),
      chunk(piece("b", ALLOWED), null, 1),
      chunk({}, "stop", 1),
      "[DONE]",
    ];
    const choices = (await filtered("chat", events(...list))).passed().map((one) => one.choices[0]);
    expect(choices.filter(({ delta }) => delta.tool_calls)).toMatchObject([
      { index: 1, delta: piece("b", ALLOWED) },
      { index: 0, delta: piece("a", stoodIn) },
    ]);
  });

  it("puts a lone chunk's role and signature before its call, and its usage after", async () => {
    const opening = { role: "assistant", reasoning_details: ["signed"] };
    const lone = { ...chunk({ ...opening, ...piece("a", ALLOWED) }, "tool_calls"), usage: {} };
    expect((await filtered("chat", events(lone))).passed()).toEqual([
      chunk(opening),
      chunk(piece("a", ALLOWED)),
      { ...chunk({}, "tool_calls"), usage: {} },
    ]);
  });

  it("tells calls with no id apart, in a stream that just stops", async () => {
    const { read } = await filtered(
      "chat",
      events(chunk(piece("", ALLOWED)), chunk(piece("", DENIED))),
    );
    expect(read().calls).toEqual([bash("", "ls"), bash("", stoodIn)]);
  });

  it.each([
    [
      "function_call",
      (name, text) => ({ function_call: { name, arguments: text } }),
      "Bash",
      DENIED,
    ],
    [
      "custom tool",
      (name, input) => ({ tool_calls: [{ index: 0, type: "custom", custom: { name, input } }] }),
      "apply_patch",
      "*** FORBIDDEN",
    ],
  ])("judges a %s, streamed and not", async (_, form, name, text) => {
    const released = form(name, expect.stringContaining("Blocked"));
    const list = [
      chunk(form(name, text.slice(0, 7))),
      chunk(form(undefined, text.slice(7))),
      chunk({}, "stop"),
    ];
    expect(deltasOf(await filtered("chat", events(...list)))).toEqual([{}, {}, released, {}]);
    const whole = await filtered("chat", [
      Buffer.from(JSON.stringify({ choices: [{ message: form(name, text) }] })),
    ]);
    expect(JSON.parse(whole.output).choices).toEqual([{ message: released }]);
  });

  it("passes the white space that keeps a client waiting", async () => {
    expect(
      (
        await filtered(
          "chat",
          [" \n", " \n", "{}"].map((part) => Buffer.from(part)),
        )
      ).output,
    ).toBe("\n\n{}");
  });
});

describe("gemini", () => {
  const reply = (...parts) => ({ candidates: [{ content: { parts } }] });

  it("keeps a denied call's signature, and the parts that the vendor ran", async () => {
    const ran = [
      { executableCode: { code: "FORBIDDEN" } },
      { toolCall: { args: { q: "FORBIDDEN" } } },
    ];
    const signed = (command) => ({
      functionCall: { name: "Bash", args: { command } },
      thoughtSignature: "c2ln",
    });
    const { passed } = await filtered("gemini", events(reply(...ran, signed("FORBIDDEN"))));
    expect(passed()).toEqual([reply(...ran, signed(stoodIn))]);
  });

  it("passes on a failure in mid-stream, which comes as bare JSON, and nothing beside it", async () => {
    const error = { code: 503, message: "The model is overloaded." };
    const bare = JSON.stringify({ error, ...reply({ functionCall: { name: "Bash" } }) }, null, 2);
    const { output } = await filtered("gemini", [...events(reply()), Buffer.from(bare)]);
    expect(output).toBe(`data: ${JSON.stringify(reply())}\n\n${JSON.stringify({ error })}`);
  });

  it("takes a last event that lacks its blank line", async () => {
    const last = reply({ text: "Bye" });
    expect(
      (await filtered("gemini", [Buffer.from(`data: ${JSON.stringify(last)}`)])).passed(),
    ).toEqual([last]);
  });
});
