import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { KEY } from "../model-proxy/support.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { modelThatCalls } from "./model-support.ts";

const SSE = { "content-type": "text/event-stream" };
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

describe.each([
  {
    agent: ["claude"],
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY }),
    unfinished: [
      { type: "message_start", message: { id: "m", role: "assistant", content: [], usage: {} } },
      {
        type: "content_block_start",
        index: 0,
        content_block: { type: "tool_use", id: "a", name: "Bash", input: {} },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: { type: "input_json_delta", partial_json: '{"command":"touch cut"}' },
      },
    ],
  },
  {
    agent: ["codex", "--model", "gpt-5.5"],
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY }),
    unfinished: [
      { type: "response.created", response: { id: "r" } },
      {
        type: "response.output_item.added",
        item: {
          type: "function_call",
          call_id: "a",
          name: "exec_command",
          arguments: '{"cmd":"touch cut"}',
        },
      },
    ],
  },
])("$agent.0", ({ agent, env, unfinished }) => {
  async function run(fault) {
    const project = scratch();
    const { url } = await modelThatCalls(["touch allowed"], fault);
    const result = await sandboxAt(SHARED_HOME)(["run", ...agent, project, "-p", "go"], {
      env: env(url),
      all: true,
    });
    return { ...result, files: readdirSync(project) };
  }

  it("recovers from a reset, a 429 and half an event, names each, and never runs the unfinished call", async () => {
    // The reset comes first: on a kept-alive connection, the proxy would try again by itself.
    const faults = [
      (response) => response.socket.resetAndDestroy(),
      (response) => response.writeHead(429, { "retry-after": "1" }).end(),
      (response) =>
        response.writeHead(200, SSE).end(`${unfinished.map(event).join("")}data: {"type":"cont`),
    ];
    const { exitCode, files, all } = await run((response, count) => faults[count - 1]?.(response));
    expect({ exitCode, files }).toEqual({ exitCode: 0, files: ["allowed"] });
    for (const trouble of [
      "the connection was cut",
      "answered 429",
      "it ended in the middle of an event",
    ]) {
      expect(all).toMatch(new RegExp(`The model service at .* ${trouble}`));
    }
  });

  it("shows the upstream's error, without the key", async () => {
    const body = JSON.stringify({
      error: { type: "invalid_request_error", message: `No credit left on ${KEY}` },
    });
    const { exitCode, all } = await run((response) => response.writeHead(400).end(body));
    expect({ exitCode, all }).toEqual({
      exitCode: 1,
      all: expect.stringContaining("No credit left on ****"),
    });
  });
});
