import { textField } from "../shared/fields.ts";
import { usualTool } from "../shared/usual-tools.ts";
import { runs, vocabulary } from "../shared/vocabulary.ts";

/** Antigravity's tools. Those for files and pages have the usual arguments, such as `TargetFile` and `Url`. */
export const tools = vocabulary(
  {
    run_command: runs("CommandLine", "Cwd"),
    send_command_input: runs("Input"),
    call_mcp_tool: (input) => [
      {
        kind: "mcp",
        server: textField(input, "ServerName") ?? "",
        tool: textField(input, "ToolName") ?? "",
      },
    ],
  },
  usualTool,
);
