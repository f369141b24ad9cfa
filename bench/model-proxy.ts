import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { type AddressInfo, createServer as createTcpServer, type Server } from "node:net";
import { finished } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { execaNode, sendMessage } from "execa";
import type { Guard } from "../guard/types.ts";
import { ANTHROPIC } from "../harnesses/shared/providers.ts";
import { createWireGate } from "../model-proxy/gate.ts";
import { createModelProxy } from "../model-proxy/proxy.ts";
import { median } from "./measure.ts";

export interface FirstByte {
  requestKilobytes: number;
  directMs: number;
  proxiedMs: number;
}

const SELF = fileURLToPath(import.meta.url);
const ROUNDS = 300;
const EVENT = `data: ${JSON.stringify({ type: "content_block_delta", index: 0, delta: { text: "Hello" } })}\n\n`;
/** The replies hold only text, so nothing is ever put to this guard. */
const GUARD: Guard = {
  judge: () => ({ verdict: "allow" }),
  preview: () => ({ verdict: "allow" }),
  observe: () => undefined,
  report: () => undefined,
};

/**
 * The median time to the first byte of streamed text: direct, and through the proxy with its key
 * and gate on.
 */
export async function measureModelProxy(): Promise<FirstByte[]> {
  const model = createServer((asked, answer) => {
    asked
      .resume()
      .once("end", () => answer.writeHead(200, { "content-type": "text/event-stream" }).end(EVENT));
  });
  const direct = await listen(model);
  // The proxy has a process of its own, as in a run: work that it does after the first byte must
  // not count.
  const proxy = execaNode(SELF, [direct], { ipc: true, stdio: "inherit", reject: false });
  const proxied = String(await proxy.getOneMessage());
  const agent = new Agent({ keepAlive: true });
  try {
    const rows: FirstByte[] = [];
    for (const requestKilobytes of [1, 100, 800]) {
      const body = conversation(requestKilobytes);
      const directMs = await medianFirstByte(direct, body, agent);
      rows.push({
        requestKilobytes,
        directMs,
        proxiedMs: await medianFirstByte(proxied, body, agent),
      });
    }
    return rows;
  } finally {
    agent.destroy();
    proxy.kill();
    model.close();
  }
}

async function serveProxy(direct: string): Promise<void> {
  const credential = {
    variable: "KEY",
    header: "x-api-key",
    value: "made-up-key-of-an-ordinary-length",
  };
  const gate = createWireGate({
    guard: GUARD,
    tools: { describe: () => [] },
    cwd: "/",
    role: "second-line",
    stop: () => undefined,
  });
  const proxy = createModelProxy({
    upstream: { provider: ANTHROPIC, baseUrl: direct, credential },
    env: {},
    gate,
  });
  const front = createTcpServer({ noDelay: true }, proxy.accept);
  process.once("disconnect", () => process.exit());
  await sendMessage(await listen(front));
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** About one tool call and its result for each 2 kB. */
function conversation(kilobytes: number): Buffer {
  const messages = Array.from({ length: Math.ceil(kilobytes / 2) }, (_, id) => [
    {
      role: "assistant",
      content: [{ type: "tool_use", id: `call_${id}`, name: "Bash", input: { command: "ls" } }],
    },
    {
      role: "user",
      content: [
        {
          type: "tool_result",
          tool_use_id: `call_${id}`,
          content: "a line of output\n".repeat(100),
        },
      ],
    },
  ]);
  return Buffer.from(JSON.stringify({ stream: true, messages: messages.flat() }));
}

async function medianFirstByte(url: string, body: Buffer, agent: Agent): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    const [reply] = await once(
      request(`${url}/v1/messages`, { method: "POST", agent }).end(body),
      "response",
    );
    if (reply.statusCode !== 200) throw new Error(`the proxy answered ${reply.statusCode}`);
    await finished(reply.once("data", () => times.push(performance.now() - start)));
  }
  return median(times);
}

if (process.argv[1] === SELF && process.argv[2]) await serveProxy(process.argv[2]);
