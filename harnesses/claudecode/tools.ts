import { describeMcpTool } from "../shared/claude-dialect.ts";
import { describeTools, fetches, reads, runs, writes } from "../shared/vocabulary.ts";

/** Claude Code's tools have the same names in hooks and on the wire. */
export const tools = describeTools(
  {
    Bash: runs("command"),
    Monitor: runs("command"),
    PowerShell: runs("command"),
    Read: reads("file_path"),
    Grep: reads("path"),
    Write: writes(["file_path"], ["content"]),
    Edit: writes(["file_path"], ["new_string"]),
    MultiEdit: writes(["file_path"], ["new_string"]),
    NotebookEdit: writes(["notebook_path"], ["new_source"]),
    WebFetch: fetches("url"),
  },
  describeMcpTool,
);
