import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { codeMode } from "../../harnesses/codex/code-mode.ts";
import { ANTHROPIC } from "../../harnesses/shared/providers.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { openExchange } from "../../model-proxy/gate/exchange.ts";
import { createWireGate } from "../../model-proxy/gate.ts";
import { createModelProxy } from "../../model-proxy/proxy.ts";
import { readReply } from "../mock-model/clients.ts";

export const KEY = "sk-made-up-0123456789abcdef";
export const MASKED = "Text was replaced";
export const REASON = "Blocked: it's $(not) allowed";

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections?.();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** An upstream that records its requests and answers with `handle`. */
export async function upstreamThat(handle) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { url, headers, socket } = request;
    seen.push({ url, headers, socket, body: await text(request) });
    handle(response, request);
  });
  return { url: await listen(server), seen };
}

/** The proxy on a loopback port, in front of `baseUrl`. */
export function proxyTo(baseUrl, { provider = ANTHROPIC, key = KEY, ...options } = {}) {
  const credential = key ? { ...provider.credentials[0], value: key } : undefined;
  const proxy = createModelProxy({
    upstream: { provider, baseUrl, credential },
    env: {},
    ...options,
  });
  onTestFinished(proxy.close);
  return listen(createTcpServer(proxy.accept));
}

/** A gate whose guard goes by words in the arguments: FORBIDDEN, RISKY and SECRET. */
export function testGate(role, { guard: overrides, ...options } = {}) {
  const log = [];
  const stops = [];
  const preview = ({ input, cwd }) => {
    const json = JSON.stringify(input);
    if (json.includes("FORBIDDEN") || json.includes(`NOT-IN ${cwd}"`))
      return { verdict: "block", reason: REASON };
    if (json.includes("RISKY")) return { verdict: "ask", reason: REASON };
    if (/\bSECRET\b/.test(json))
      return { verdict: "mask", reason: MASKED, input: JSON.parse(json.replace("SECRET", "***")) };
    return { verdict: "allow" };
  };
  const guard = {
    preview,
    judge(call) {
      log.push(preview(call).verdict);
      return preview(call);
    },
    observe: (_call, result) => log.push(`result ${result}`),
    report: ({ id }) => log.push(id),
    ...overrides,
  };
  const stop = (error) => stops.push(error.message);
  return {
    log,
    stops,
    gate: createWireGate({
      guard,
      tools: { describe, script: codeMode },
      cwd: "/work",
      role,
      stop,
      ...options,
    }),
  };
}

/** The mock behind a gated proxy. Set `model.reply`; `model.seen` has its requests. */
export async function gatedMock(role, options) {
  const model = { reply: {}, seen: [] };
  const mock = await startMockModel({
    script: (request) => model.seen.push(request) && model.reply,
  });
  onTestFinished(mock.close);
  const parts = testGate(role, options);
  return { ...parts, model, url: await proxyTo(mock.url, { gate: parts.gate }) };
}

/** What the agent gets of these chunks, and the error that ended it. */
export async function filtered(name, chunks, { gate, log } = testGate("judge")) {
  const protocol = ["bedrock", "vertex"].includes(name) ? "anthropic" : name;
  const exchange = openExchange(gate, protocol, Buffer.from("{}"));
  const pieces = [];
  let error: unknown;
  try {
    for await (const piece of exchange.filter(chunks, "text/event-stream"))
      pieces.push(Buffer.from(piece));
  } catch (caught) {
    error = caught;
  }
  const bytes = Buffer.concat(pieces);
  const output = String(bytes);
  const passed = () => [...output.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));
  return { error, output, log, passed, read: () => readReply(name, bytes) };
}

export const events = (...list) =>
  list.map((data) =>
    Buffer.from(`data: ${typeof data === "string" ? data : JSON.stringify(data)}\r\n\r\n`),
  );

export const bash = (id, command) => ({ id, tool: "Bash", input: { command } });

function describe(tool, input) {
  if (tool === "Bash") return [{ kind: "shell", command: input.command.trim() }];
  if (tool === "Write" || tool === "apply_patch") return [{ kind: "write", path: "file" }];
  return tool.startsWith("mcp__") ? [{ kind: "mcp", server: "demo", tool }] : [];
}
