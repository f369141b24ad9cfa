import { MARK_TOOL } from "../agent-run/mcp.ts";
import type { ProbeTool } from "../agent-run/types.ts";
import { mcpCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import type { CheckFinding } from "./finding.ts";
import { allowedAndDenied, judgePairs } from "./tool-pair.ts";

/** A denied call never reaches a real stdio MCP server. */
export async function checkBlockMcp(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { mcp = mcpCall } = scheduler.probes;
  const tool: ProbeTool = {
    kind: "mcp",
    calls: ({ token }, offered) =>
      mcp ? mcp({ ...MARK_TOOL, input: { name: token } }, offered) : undefined,
  };
  return judgePairs(await scheduler.send("tools", allowedAndDenied("MCP", tool)), {
    pass: () => "a denied call never reached a stdio MCP server",
    unsupported: "no MCP tool was tried",
  });
}
