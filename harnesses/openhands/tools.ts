import { describeMcpTool } from "../shared/claude-dialect.ts";
import { textField } from "../shared/fields.ts";
import { describeTools, fetches, patches, reads, runs, writes } from "../shared/vocabulary.ts";

const viewed = reads("path");
const edited = writes(["path"], ["file_text", "new_str"]);

/**
 * OpenHands's tools. Our module gives an MCP tool Claude Code's kind of name, as its own may lack
 * the server's.
 */
export const tools = describeTools(
  {
    terminal: runs("command"),
    file_editor: (input) => (textField(input, "command") === "view" ? viewed : edited)(input),
    apply_patch: patches("patch"),
    grep: viewed,
    browser_navigate: fetches("url"),
  },
  describeMcpTool,
);
