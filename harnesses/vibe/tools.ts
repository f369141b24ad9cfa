import { textField } from "../shared/fields.ts";
import {
  type DescribeCall,
  describeMcpByPattern,
  describeTools,
  reads,
  runs,
  writes,
} from "../shared/vocabulary.ts";

const PATHS = ["path", "file_path"];
const FILE_SYSTEM: Record<string, DescribeCall> = {
  bash: runs("command"),
  read_file: reads(...PATHS),
  write_file: writes(PATHS, ["content"]),
  edit: writes(PATHS, ["new_string"]),
  search_replace: writes(PATHS, ["content"]),
};

/**
 * Vibe's tools. The model sees `bash` where a hook sees `file_system.bash`; the rest are called
 * from code.
 */
export const tools = describeTools(
  {
    ...FILE_SYSTEM,
    ...Object.fromEntries(
      Object.entries(FILE_SYSTEM).map(([name, describe]) => [`file_system.${name}`, describe]),
    ),
    "process.start": runs("command", "cwd"),
    // Types into a background process, which may be a shell.
    "process.write": (input) => {
      const typed =
        textField(input, "text") ??
        String(Buffer.from(textField(input, "bytesBase64") ?? "", "base64"));
      return typed ? [{ kind: "shell", command: typed }] : [];
    },
  },
  describeMcpByPattern(/^mcp_(.+?)\.(.+)$/),
);
