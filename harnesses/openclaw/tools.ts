import { textField } from "../shared/fields.ts";
import {
  describeMcpByPattern,
  describeTools,
  fetches,
  patches,
  reads,
  runs,
  writes,
} from "../shared/vocabulary.ts";

const PATH_FIELDS = ["path", "file_path"];

/** OpenClaw's tools on the wire. An MCP tool is `<server>__<tool>`. */
export const tools = describeTools(
  {
    exec: runs("command", "workdir"),
    // What is typed into a command that still runs, which may be a shell.
    process: (input) =>
      ["data", "text", "literal"].flatMap((name) =>
        textField(input, name) ? runs(name)(input) : [],
      ),
    read: reads(...PATH_FIELDS),
    write: writes(PATH_FIELDS, ["content"]),
    edit: writes(PATH_FIELDS, ["newText"]),
    apply_patch: patches("input"),
    web_fetch: fetches("url"),
  },
  describeMcpByPattern(/^(.+?)__(.+)$/),
);
