import type { Action } from "../../guard/types.ts";
import { textField } from "../shared/fields.ts";
import { describeMcpByPattern, describeTools, reads, runs, writes } from "../shared/vocabulary.ts";

/**
 * Gemini CLI's tools have the same names in hooks and on the wire. An MCP tool is
 * `mcp_<server>_<tool>`.
 */
export const tools = describeTools(
  {
    run_shell_command: runs("command", "dir_path"),
    read_file: reads("file_path"),
    read_many_files: reads("include"),
    grep_search: reads("dir_path"),
    search_file_content: reads("dir_path"),
    write_file: writes(["file_path"], ["content"]),
    replace: writes(["file_path"], ["new_string"]),
    web_fetch: fetchesFromPrompt,
  },
  describeMcpByPattern(/^mcp_([^_]+)_(.+)$/),
);

/** Finds the URLs that `web_fetch` would fetch, which stand somewhere in a sentence. */
function fetchesFromPrompt(input: unknown): Action[] {
  const text = ["url", "prompt"].map((name) => textField(input, name)).join(" ");
  return (text.match(/https?:\/\/\S+/gi) ?? []).map((url) => ({ kind: "fetch", url }));
}
