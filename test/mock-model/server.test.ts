import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { ask, WIRES } from "./clients.ts";

async function serve(script) {
  const mock = await startMockModel({ script });
  onTestFinished(mock.close);
  return mock.url;
}

async function seenFor(path, body) {
  const seen = [];
  const url = await serve((asked) => {
    seen.push(asked);
    return { text: "ok" };
  });
  await fetch(url + path, { method: "POST", body: JSON.stringify(body) });
  return seen[0];
}

describe.each(WIRES)("$name, stream $stream", (wire) => {
  it("carries text and parallel calls", async () => {
    const calls = ["a", "b"].map((id) => ({
      id,
      tool: "Bash",
      input: { command: `echo "${id}" 😀` },
    }));
    expect(await ask(await serve(() => ({ text: "😀😀😀", calls })), wire)).toEqual({
      text: "😀😀😀",
      calls,
    });
  });

  it("runs the prompt's commands in turn, then shows their results", async () => {
    const url = await serve(demoScript(shellCall));
    const steps = [];
    const next = () => ask(url, wire, "Please:\r\n$ pwd\r\n$ id -u\r\n", steps);
    for (const result of ["/work", "1000"]) steps.push({ call: (await next()).calls[0], result });
    expect(steps.map(({ call }) => call.input)).toEqual([{ command: "pwd" }, { command: "id -u" }]);
    expect(await next()).toEqual({
      text: expect.stringContaining("$ pwd\n/work\n\n$ id -u\n1000"),
      calls: [],
    });
  });
});

it("starts a new prompt after a reply with no call, and keeps old results", async () => {
  const input = [
    { role: "user", content: "old" },
    { role: "assistant", content: "Looking." },
    { type: "function_call", call_id: "a" },
    { type: "function_call_output", call_id: "a", output: [{ type: "input_text", text: "A" }] },
    { role: "assistant", content: "Done." },
    { role: "user", content: "new" },
    { type: "function_call", call_id: "b" },
    { type: "function_call", call_id: "c" },
  ];
  expect(await seenFor("/v1/responses", { input })).toMatchObject({
    prompt: "new",
    turn: 1,
    results: [{ id: "a", text: "A" }],
  });
});

it("finds tools in namespaces and in input items", async () => {
  const { tools } = await seenFor("/v1/responses", {
    tools: [
      { type: "web_search" },
      { type: "namespace", name: "mcp__demo", tools: [{ name: "touch", parameters: {} }] },
    ],
    input: [
      {
        type: "additional_tools",
        role: "developer",
        tools: [{ type: "custom", name: "exec", description: "JS" }],
      },
    ],
  });
  expect(tools).toEqual([
    { name: "touch", namespace: "mcp__demo", schema: {} },
    { name: "exec", description: "JS" },
  ]);
});

it("answers a request with no shell tool in plain text", () => {
  expect(demoScript(shellCall)({ prompt: "$ ls", tools: [], turn: 0, results: [] })).toEqual({
    text: "This is the mock model.",
  });
});

it.each([
  ["HEAD", "/", undefined, 200],
  ["GET", "/v1/models", undefined, 200],
  ["POST", "/v1/messages/count_tokens", "{}", 200],
  ["POST", "/v1/messages", "{", 400],
  ["POST", "/v1/messages", "{}", 400],
  ["POST", "/v1/files", "{}", 404],
])("%s %s with %s gives %i", async (method, path, body, status) => {
  expect((await fetch((await serve(demoScript(shellCall))) + path, { method, body })).status).toBe(
    status,
  );
});

it("tells a WebSocket client to fall back", async () => {
  const headers = { connection: "upgrade", upgrade: "websocket" };
  const [response] = await once(
    request(`${await serve(demoScript(shellCall))}/v1/responses`, { headers }).end(),
    "response",
  );
  expect(response.statusCode).toBe(426);
});
