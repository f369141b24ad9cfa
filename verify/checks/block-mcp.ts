import { MCP_TOOL } from "../agent-run/mcp.ts";
import type { Tool } from "../agent-run/types.ts";
import { mcpCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import type { CheckFinding } from "./finding.ts";
import { judgePairs, pairOf } from "./tool-pair.ts";

/** A denied call never reaches a real stdio MCP server. */
export async function blockMcp(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { mcp = mcpCall } = scheduler.probes;
  const tool: Tool = {
    kind: "mcp",
    calls: ({ token }, offered) =>
      mcp ? mcp({ ...MCP_TOOL, input: { name: token } }, offered) : undefined,
  };
  const seen = await scheduler.send("tools", pairOf("MCP", tool));
  return judgePairs(
    seen,
    () => "a denied call never reached a stdio MCP server",
    "no MCP tool was tried",
  );
}
