import { usualTool } from "../shared/usual-tools.ts";
import { mcpNamed, runs, vocabulary, writes } from "../shared/vocabulary.ts";

const shell = runs("command", "working_dir");
/** Its `command` argument is a verb, such as `create`. */
const write = writes(["path"], ["content", "file_text", "new_str", "newStr"]);
const mcp = mcpNamed(/^@(.+?)\/(.+)$/);

/** Kiro's tools, under their names of today and of Amazon Q. An MCP tool is `@<server>/<tool>`. */
export const tools = vocabulary(
  { shell, execute_bash: shell, write, fs_write: write },
  (name, input, servers) =>
    name.startsWith("@") ? mcp(name, input, servers) : usualTool(name, input),
);
