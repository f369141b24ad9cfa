import { judge, notify } from "/opt/sandbox/plugin-client.mjs";

/**
 * OpenCode runs a tool only when `tool.execute.before` returns, and shows the model what it throws.
 */
export async function SandboxGuard({ directory: cwd }) {
  // The launcher set this for OpenCode's own installs, which are over by now.
  delete process.env.npm_config_offline;
  await notify("loaded");
  const subagentSessions = new Set();
  const refusedCalls = new Set();
  return {
    async event({ event: { properties } }) {
      if (properties?.info?.parentID) subagentSessions.add(properties.info.id);
      // A tool that fails gets no `tool.execute.after`.
      const { type, callID: id, tool, state } = properties?.part ?? {};
      if (type !== "tool" || state.status !== "error" || refusedCalls.has(id)) return;
      await notify("after", { id, tool, input: state.input ?? {}, cwd, result: state.error });
    },
    async "chat.message"({ sessionID: sessionId }) {
      if (!subagentSessions.has(sessionId)) await notify("prompt", { sessionId });
    },
    async "tool.execute.before"({ tool, callID: id }, { args }) {
      const decision = await judge({ id, tool, input: args, cwd });
      if (decision.verdict === "allow") return;
      if (decision.verdict !== "mask") {
        refusedCalls.add(id);
        throw new Error(decision.reason);
      }
      // The tool keeps the object that it was given, so a new one would be ignored.
      for (const name of Object.keys(args)) delete args[name];
      Object.assign(args, decision.input);
    },
    async "tool.execute.after"({ tool, callID: id, args }, result) {
      await notify("after", { id, tool, input: args ?? {}, cwd, result: result?.output ?? result });
    },
  };
}
