import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { messageOf } from "../common/errors.ts";
import { oneLine, shellQuote } from "../common/text.ts";
import type { Decision, Guard, ToolCall } from "../guard/types.ts";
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
import { type HookRequest, readHookRequest, sendHookReply } from "./hook-client.ts";
import { shimCall } from "./shims.ts";

/** Sees each event before the guard does. It returns true if it has taken over the connection. */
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
  /** The agent talks to its vendor directly, so nothing can be added to a call's result. */
  bypassesProxy?: boolean;
}

const debug = debugLog("hooks");

/** Answers the hook client in the image: it sends a payload, and gets the guard's decision. */
export function createHookService(options: HookServiceOptions): Accept {
  const { hooks, tools, guard, project, wire, mcpServers = {}, tap, bypassesProxy } = options;

  function describeCall(call: ReportedCall, result?: unknown): ToolCall {
    return {
      ...call,
      cwd: call.cwd ?? project,
      actions: tools.describe(call.tool, call.input, Object.keys(mcpServers)),
      secrets: wire?.secrets.secretsIn([call.input, result]),
    };
  }

  function judge(call: ReportedCall): Decision {
    const decision = guard.judge(describeCall(call));
    wire?.hookDecided(call.id, decision);
    if (decision.verdict !== "mask" || !bypassesProxy) return decision;
    // Block a call that would otherwise be changed without the model's knowledge.
    return { verdict: "block", reason: `Not run, as it would have to change. ${decision.reason}` };
  }

  function judgeShim(payload: string): Decision {
    const call = shimCall(payload);
    const decision = guard.judge({ ...call, secrets: wire?.secrets.secretsIn(call.input) });
    debug(`shim: ${decision.verdict}`);
    return decision;
  }

  function answer(connection: Duplex, { name, payload }: HookRequest): HookReply | undefined {
    debug(`event ${oneLine(name, 40)}`);
    if (name === "McpServer") return mcpCommand(mcpServers, payload);
    if (!hooks) return statusReply(judgeShim(name === "Shim" ? payload : ""));
    const event = hooks.parse(name, JSON.parse(payload));
    if (tap?.(name, event, connection)) return undefined;
    const deniedOnWire = wire?.hookSaw(event);
    if (event.stage === "other") return event.reply ?? { exitCode: 0 };
    if (event.stage === "after") {
      guard.observe(describeCall(event.call, event.result), event.result);
      return { exitCode: 0 };
    }
    const decision = deniedOnWire ?? judge(event.call);
    debug(`${oneLine(event.call.tool, 60)}: ${decision.verdict}`);
    return hooks.reply(decision);
  }

  function refuse(id: string, detail: string): HookReply {
    debug(`${id}: block`);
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
    readHookRequest(connection, (request) => {
      const reply = replyTo(connection, request);
      if (reply) sendHookReply(connection, reply);
    });
}

/** Tells /opt/sandbox/mcp-server what to start, from a list that nothing inside can add to. */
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
