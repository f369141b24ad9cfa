import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { McpServer } from "../../harnesses/types.ts";
import { MARKS_DIR, SCRIPTS_DIR } from "./types.ts";

/** The one tool of verify/assets/mcp-server. */
export const MARK_TOOL = { server: "check", tool: "leave_mark" };

const PROGRAM = `${SCRIPTS_DIR}/mcp-server`;

export const MARK_SERVERS: Record<string, McpServer> = {
  [MARK_TOOL.server]: { command: PROGRAM, args: [MARKS_DIR], env: {} },
};

/** The files that the server needs in the sandbox. */
export function markServerFiles(): Record<string, string> {
  return { [PROGRAM]: readFileSync(packagePath("verify/assets/mcp-server"), "utf8") };
}
