import {
  describeMcpByPattern,
  describeTools,
  fetches,
  noActions,
  patches,
  reads,
  runs,
  writes,
} from "../shared/vocabulary.ts";

/**
 * OpenCode's tools have the same names in the plugin and on the wire. An MCP tool is
 * `<server>_<tool>`.
 */
export const tools = describeTools(
  {
    bash: runs("command", "workdir"),
    read: reads("filePath"),
    grep: reads("path"),
    write: writes(["filePath"], ["content"]),
    edit: writes(["filePath"], ["newString"]),
    apply_patch: patches("patchText"),
    webfetch: fetches("url"),
    plan_enter: noActions,
    plan_exit: noActions,
  },
  describeMcpByPattern(/^([^_]+)_(.+)$/),
);
