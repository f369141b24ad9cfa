import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { INSIDE } from "../common/inside.ts";
import type { Env } from "../common/paths.ts";
import type { Guard } from "../guard/types.ts";
import type { LaunchOptions, McpServer, Target } from "../harnesses/types.ts";
import type { WireGate } from "../model-proxy/gate.ts";
import { createModelProxy, type ModelProxyOptions } from "../model-proxy/proxy.ts";
import type { Upstream } from "../model-proxy/upstream.ts";
import type { Box, BoxProcess, ExecSpec } from "../runtime/types.ts";
import type { Backend, BackendPlan } from "./backend.ts";
import { type Channel, serveChannel } from "./channel.ts";
import { createHookService, type HookTap } from "./hooks.ts";
import { withJobControl } from "./job-control.ts";

/** One sandbox, and what the host serves to it. The hook check has its own model and guard. */
export interface SessionPlan {
  backend: Pick<Backend, "start">;
  /** What the sandbox is to have, less the model. */
  box: Omit<BackendPlan, "model">;
  target: Target;
  /** The folder inside in which processes start. */
  project: string;
  guard: Guard;
  /** Absent for a harness with no model. */
  upstream?: Upstream;
  /** For the host's proxy and CA settings. */
  hostEnv: Env;
  /** Judges the calls in the model's replies. The hook check omits it, to measure hooks alone. */
  wire?: WireGate;
  /** Tells the user how the model service fails. */
  notify?: ModelProxyOptions["notify"];
  mcpServers?: Record<string, McpServer>;
  tap?: HookTap;
}

export type AgentOptions = Omit<LaunchOptions, "version" | "project" | "provider" | "mcpServers">;
export type ProcessOptions = Partial<Omit<ExecSpec, "argv">>;

export interface Session {
  box: Box;
  channel: Channel;
  startAgent(agent: AgentOptions, options?: ProcessOptions): Promise<BoxProcess>;
  exec(argv: string[], options?: ProcessOptions): Promise<BoxProcess>;
  /** Resolves once the sandbox is gone. Safe to call twice. */
  close(): Promise<void>;
}

/** The system is read-only, so what a user installs goes under the home folder. */
const INSIDE_ENV = {
  HOME: INSIDE.home,
  SHELL: "/bin/bash",
  LANG: "C.UTF-8",
  NPM_CONFIG_PREFIX: `${INSIDE.home}/.local`,
};

const debug = debugLog("session");

/** Starts a sandbox, and serves it the guard, the model and the network over its channel. */
export async function openSession(plan: SessionPlan): Promise<Session> {
  const { target, project, guard, upstream, wire, notify, tap } = plan;
  const { hooks, tools, command } = target.harness;
  const box = await plan.backend.start({ ...plan.box, model: upstream });
  const { network } = plan.box;
  wire?.secrets.addVariables(plan.box.env);
  for (const server of Object.values(plan.mcpServers ?? {})) wire?.secrets.addVariables(server.env);
  const modelOptions = { env: plan.hostEnv, gate: wire, network, notify };
  const model = upstream && createModelProxy({ upstream, ...box.model, ...modelOptions });
  const mcpServers = plan.mcpServers && withVariables(plan.mcpServers, box.proxyEnv);
  const channel = serveChannel(box.channel, {
    hook: createHookService({
      hooks,
      tools,
      guard,
      project,
      wire,
      mcpServers,
      tap,
      bypassesProxy: !model,
    }),
    model: model?.accept ?? refuseConnection,
    egress: network?.accept ?? refuseConnection,
  });

  const exec = (
    argv: string[],
    { env, cwd = project, terminal }: ProcessOptions = {},
  ): Promise<BoxProcess> =>
    box.exec({ argv, cwd, terminal, env: { ...INSIDE_ENV, ...box.env, ...env } });

  async function close(): Promise<void> {
    await box.remove().finally(() => {
      channel.close();
      model?.close();
    });
  }
  // Remove the sandbox when its channel closes, so that nothing runs on without its guard.
  channel.closed.then(close).catch(debug.dropped("removing the sandbox after its channel closed"));

  return {
    box,
    channel,
    exec,
    startAgent(agent, options = {}) {
      // A variable that the user passes in beats the host's own.
      const settings = { ...upstream?.settings, ...box.env };
      const launch = target.harness.launch({
        ...agent,
        version: target.version,
        project,
        provider: upstream?.provider,
        settings,
        mcpServers,
      });
      const argv = [command, ...launch.args];
      return exec(options.terminal ? withJobControl(argv) : argv, {
        ...options,
        env: { ...settings, ...launch.env, ...options.env },
      });
    },
    close,
  };
}

function refuseConnection(connection: Duplex): void {
  connection.destroy();
}

/** Adds the proxy's variables to each MCP server, since one starts with an empty environment. */
function withVariables(
  servers: Record<string, McpServer>,
  env: Record<string, string>,
): Record<string, McpServer> {
  const entries = Object.entries(servers).map(([name, server]) => [
    name,
    { ...server, env: { ...env, ...server.env } },
  ]);
  return Object.fromEntries(entries);
}
