import { textField } from "../shared/fields.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import { describeMcpByPattern, describeTools, runs } from "../shared/vocabulary.ts";

const mcp = describeMcpByPattern(/^mcp_([^_]+)_(.+)$/);

/** PicoClaw's tools on the wire. An MCP tool is `mcp_<server>_<tool>`. */
export const tools = describeTools(
  {
    // Besides running a command, it can type into one that runs in the background, which may be a
    // shell.
    exec: (input) =>
      ["command", "data", "keys"].flatMap((name) =>
        textField(input, name) ? runs(name, "cwd")(input) : [],
      ),
  },
  (name, input, servers) =>
    name.startsWith("mcp_") ? mcp(name, input, servers) : describeByArgumentNames(name, input),
);
