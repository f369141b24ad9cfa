import { shellQuote } from "../../common/text.ts";
import type { Action } from "../../guard/types.ts";
import { textField } from "../shared/fields.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import type { Tools } from "../types.ts";

/**
 * ZeptoClaw's tools on the wire. An MCP tool is `<server>_<tool>`, and all but `git` have the usual
 * arguments.
 */
export const tools: Tools = {
  describe(name, input, mcpServers = []) {
    const server = mcpServers.find((candidate) => name.startsWith(`${candidate}_`));
    const mcp: Action[] = server
      ? [{ kind: "mcp", server, tool: name.slice(server.length + 1) }]
      : [];
    // A server named "read" must not hide read_file.
    return [...mcp, ...(name === "git" ? git(input) : describeByArgumentNames(name, input))];
  },
};

function git(input: unknown): Action[] {
  const words = ["action", "branch", "path"].flatMap((name) => textField(input, name) ?? []);
  return [{ kind: "shell", command: ["git", ...words].map(shellQuote).join(" ") }];
}
