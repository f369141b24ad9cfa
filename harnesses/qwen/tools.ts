import { describeMcpTool } from "../shared/claude-dialect.ts";
import { field, textField } from "../shared/fields.ts";
import { describeTools, fetches, reads, runs, writes } from "../shared/vocabulary.ts";
import type { Tools } from "../types.ts";

/** Qwen Code's tools have the same names in hooks and on the wire. */
export const tools: Tools = describeTools(
  {
    run_shell_command: runs("command", "directory"),
    monitor: runs("command", "directory"),
    read_file: reads("file_path"),
    zoom_image: reads("file_path"),
    grep_search: reads("path"),
    write_file: writes(["file_path"], ["content"]),
    edit: writes(["file_path"], ["new_string"]),
    notebook_edit: writes(["notebook_path"], ["new_source"]),
    web_fetch: fetches("url"),
    // The model calls the tools that are not in its list, such as those of MCP servers, through
    // this one.
    tool_call: (input) => tools.describe(textField(input, "name") ?? "", field(input, "arguments")),
  },
  describeMcpTool,
);
