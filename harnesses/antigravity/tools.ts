import { textField } from "../shared/fields.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import { describeTools, runs } from "../shared/vocabulary.ts";

/**
 * Antigravity's tools. Those for files and pages have the usual arguments, such as `TargetFile` and
 * `Url`.
 */
export const tools = describeTools(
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
  describeByArgumentNames,
);
