import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { McpServer } from "../../harnesses/types.ts";
import { KIT, MARKS } from "./types.ts";

/** As verify/assets/mcp-server names it. */
export const MCP_TOOL = { server: "check", tool: "leave_mark" };

const PROGRAM = `${KIT}/mcp-server`;

export const MCP_SERVER: Record<string, McpServer> = {
  [MCP_TOOL.server]: { command: PROGRAM, args: [MARKS], env: {} },
};

export function mcpFiles(): Record<string, string> {
  return { [PROGRAM]: readFileSync(packagePath("verify/assets/mcp-server"), "utf8") };
}
