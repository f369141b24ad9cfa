import {
  fetches,
  harmless,
  mcpNamed,
  patches,
  reads,
  runs,
  vocabulary,
  writes,
} from "../shared/vocabulary.ts";

/** OpenCode's tools have the same names in the plugin and on the wire. An MCP tool is `<server>_<tool>`. */
export const tools = vocabulary(
  {
    bash: runs("command", "workdir"),
    read: reads("filePath"),
    grep: reads("path"),
    write: writes(["filePath"], ["content"]),
    edit: writes(["filePath"], ["newString"]),
    apply_patch: patches("patchText"),
    webfetch: fetches("url"),
    plan_enter: harmless,
    plan_exit: harmless,
  },
  mcpNamed(/^([^_]+)_(.+)$/),
);
