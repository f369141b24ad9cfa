import { describeByArgumentNames } from "../shared/usual-tools.ts";
import { describeMcpByPattern, describeTools, runs, writes } from "../shared/vocabulary.ts";

const shell = runs("command", "working_dir");
/** Its `command` argument is a verb, such as `create`. */
const write = writes(["path"], ["content", "file_text", "new_str", "newStr"]);
const mcp = describeMcpByPattern(/^@(.+?)\/(.+)$/);

/** Kiro's tools, under their names of today and of Amazon Q. An MCP tool is `@<server>/<tool>`. */
export const tools = describeTools(
  { shell, execute_bash: shell, write, fs_write: write },
  (name, input, servers) =>
    name.startsWith("@") ? mcp(name, input, servers) : describeByArgumentNames(name, input),
);
