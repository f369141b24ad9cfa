import { describeTools, fetches, noActions, reads, runs, writes } from "../shared/vocabulary.ts";

const PATH_FIELDS = ["filepath", "file_path"];
const INERT = [
  "AskQuestion",
  "CheckBackgroundJob",
  "Checklist",
  "Diff",
  "Exit",
  "List",
  "ReportFailure",
  "Skills",
  "Status",
  "Subagent",
];

/**
 * Continue's tools on the wire. An MCP tool has its bare name, so it is judged as a tool of each
 * server.
 */
export const tools = describeTools(
  {
    Bash: runs("command"),
    Read: reads(...PATH_FIELDS),
    Search: reads("path"),
    UploadArtifact: reads("filePath"),
    Write: writes(PATH_FIELDS, ["content"]),
    Edit: writes(PATH_FIELDS, ["new_string"]),
    MultiEdit: writes(PATH_FIELDS, ["new_string"]),
    Fetch: fetches("url"),
    ...Object.fromEntries(INERT.map((name) => [name, noActions])),
  },
  (tool, _input, servers = []) =>
    (servers.length > 0 ? servers : ["unknown"]).map((server) => ({ kind: "mcp", server, tool })),
);
