import { field } from "../shared/fields.ts";
import {
  describeMcpByPattern,
  describeTools,
  fetches,
  patches,
  reads,
  runs,
  writes,
} from "../shared/vocabulary.ts";

/**
 * Copilot's tools have the same names in hooks and on the wire. An MCP tool is `<server>-<tool>`.
 */
export const tools = describeTools(
  {
    bash: runs("command"),
    write_bash: runs("input"),
    view: reads("path"),
    grep: reads("paths", "path"),
    rg: reads("paths", "path"),
    create: writes(["path"], ["file_text"]),
    edit: writes(["path"], ["new_str"]),
    str_replace_editor: (input) =>
      field(input, "command") === "view"
        ? reads("path")(input)
        : writes(["path"], ["file_text", "new_str"])(input),
    apply_patch: patches("input"),
    web_fetch: fetches("url"),
  },
  describeMcpByPattern(/^(.+?)-(.+)$/),
);
