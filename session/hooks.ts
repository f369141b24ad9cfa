import type { Duplex } from "node:stream";
import { messageOf } from "../common/errors.ts";
import { oneLine, shellQuote } from "../common/text.ts";
import type { Guard, ToolCall } from "../guard/types.ts";
import { statusReply } from "../harnesses/shared/status-dialect.ts";
import type {
  HookEvent,
  HookReply,
  Hooks,
  McpServer,
  ReportedCall,
  Tools,
} from "../harnesses/types.ts";
import type { WireGate } from "../model-proxy/gate.ts";
import type { Accept } from "./channel.ts";
import { type HookRequest, readRequest, sendReply } from "./hook-client.ts";
import { shimCall } from "./shims.ts";

/** Sees each event before the guard does. When it returns true it has taken over the connection. */
export type HookTap = (name: string, event: HookEvent, connection: Duplex) => boolean;

export interface HookServiceOptions {
  /** Absent for the proxy family, whose shims and MCP servers still ask here. */
  hooks?: Hooks;
  tools: Tools;
  guard: Guard;
  project: string;
  wire?: WireGate;
  mcpServers?: Record<string, McpServer>;
  tap?: HookTap;
}

/** Answers the in-image hook client: payload in, the guard's decision out, in the agent's own words. */
export function createHookService(options: HookServiceOptions): Accept {
  const { hooks, tools, guard, project, wire, mcpServers = {}, tap } = options;
  const complete = (call: ReportedCall): ToolCall => ({
    ...call,
    cwd: call.cwd ?? project,
    actions: tools.describe(call.tool, call.input, Object.keys(mcpServers)),
  });

  function answer(connection: Duplex, { name, payload }: HookRequest): HookReply | undefined {
    if (name === "McpServer") return mcpCommand(mcpServers, payload);
    if (!hooks) return statusReply(guard.judge(shimCall(name === "Shim" ? payload : "")));
    const event = hooks.parse(name, JSON.parse(payload));
    if (tap?.(name, event, connection)) return undefined;
    const deniedOnWire = wire?.hookSaw(event);
    if (event.stage === "before")
      return hooks.reply(deniedOnWire ?? guard.judge(complete(event.call)));
    if (event.stage === "other") return event.reply ?? { exitCode: 0 };
    guard.observe(complete(event.call), event.result);
    return { exitCode: 0 };
  }

  function refuse(id: string, detail: string): HookReply {
    guard.report({ id, verdict: "block", detail });
    return (hooks?.reply ?? statusReply)({
      verdict: "block",
      reason: `Blocked by the sandbox's guard: ${detail}`,
    });
  }

  function replyTo(connection: Duplex, request?: HookRequest): HookReply | undefined {
    if (!request) return refuse("hook.too-large", "the call is larger than 16 MB.");
    try {
      return answer(connection, request);
    } catch (error) {
      // A JSON error quotes the payload, which may hold a secret.
      const cause = error instanceof SyntaxError ? "it is not JSON" : oneLine(messageOf(error));
      return refuse("hook.unreadable", `the hook's payload cannot be read: ${cause}`);
    }
  }

  return (connection) =>
    readRequest(connection, (request) => {
      const reply = replyTo(connection, request);
      if (reply) sendReply(connection, reply);
    });
}

/** Tells /opt/sandbox/mcp-server what to start. The list stays on the host, so nothing inside can add to it. */
function mcpCommand(servers: Record<string, McpServer>, name: string): HookReply {
  const server = Object.hasOwn(servers, name) ? servers[name] : undefined;
  if (!server)
    return { exitCode: 2, stderr: "sandbox: the user has not approved this MCP server.\n" };
  const variables = Object.entries(server.env).map(([key, value]) => `${key}=${value}`);
  return {
    exitCode: 0,
    stdout: [...variables, server.command, ...server.args].map(shellQuote).join(" "),
  };
}
