import { shellQuote } from "../../common/text.ts";
import { describeMcpTool } from "../shared/claude-dialect.ts";
import { field, textField } from "../shared/fields.ts";
import { describePatch } from "../shared/patch.ts";
import { type DescribeCall, describeTools, reads } from "../shared/vocabulary.ts";
import type { Tools } from "../types.ts";
import { codeMode } from "./code-mode.ts";
import { serverInSlot } from "./mcp.ts";

const shell: DescribeCall = (input) => [{ kind: "shell", command: commandOf(input) }];

/** Hooks call every shell tool `Bash`. The model wire has their own names. */
const plainTools = describeTools(
  {
    Bash: shell,
    exec_command: shell,
    shell_command: shell,
    shell,
    write_stdin: shell,
    apply_patch: (input) =>
      describePatch(
        typeof input === "string" ? input : (textField(input, "input") ?? commandOf(input)),
      ),
    view_image: reads("path"),
  },
  (name, _input, servers = []) =>
    describeMcpTool(name).map((action) =>
      action.kind === "mcp" ? { ...action, server: serverInSlot(action.server, servers) } : action,
    ),
);

export const tools: Tools = { ...plainTools, script: codeMode };

function commandOf(input: unknown): string {
  const command = field(input, "cmd") ?? field(input, "command") ?? field(input, "chars") ?? "";
  return Array.isArray(command)
    ? command.map((word) => shellQuote(String(word))).join(" ")
    : String(command);
}
