import { INSIDE } from "../../common/inside.ts";

/**
 * The one program that a managed allow-list of MCP servers names. It asks the host what to start.
 */
export const MCP_STARTER = `${INSIDE.tools}/mcp-server`;

/**
 * How an agent starts the approved server of this name. The name is no argument, as allow-lists
 * match those too.
 */
export function mcpStarterFor(name: string): { command: string; env: Record<string, string> } {
  return { command: MCP_STARTER, env: { SANDBOX_MCP_SERVER: name } };
}
