import type { Facts, ProjectPaths } from "./facts.ts";
import { noteQueries } from "./programs/databases.ts";
import { noteRequest } from "./programs/network.ts";
import { ShellModel } from "./shell/shell.ts";
import { withoutMarks } from "./shell/values.ts";
import type { ToolCall } from "./types.ts";
import { resolve } from "./zones.ts";

const DATABASE_TOOL =
  /sql|postgres|db|database|mongo|supabase|neon|snowflake|bigquery|clickhouse|\/query$/i;
const WRITING_TOOL = /write|edit|create|delete|move/i;

/** Works out what a call would do, without running any of it. `size` is the length of its text. */
export function analyse(call: ToolCall, place: ProjectPaths, size: number): Facts {
  const shell = new ShellModel(
    place,
    resolve(place.project, withoutMarks(call.cwd), place.home),
    size,
  );
  for (const action of call.actions) followAction(shell, action, call.input);
  return shell.facts;
}

function followAction(
  shell: ShellModel,
  action: ToolCall["actions"][number],
  input: unknown,
): void {
  switch (action.kind) {
    case "shell":
      // A shell drops NUL characters from its source, so `r\0m` is `rm`.
      shell.script(withoutMarks(action.command).replaceAll("\0", ""));
      break;
    case "read":
      shell.touch("read", withoutMarks(action.path));
      break;
    case "write":
      shell.touch(action.deletes ? "delete" : "write", withoutMarks(action.path));
      break;
    case "fetch":
      noteRequest(shell, "GET", withoutMarks(action.url));
      break;
    default:
      followMcpCall(shell, `${action.server}/${action.tool}`, input);
  }
}

/** Guesses what an MCP tool does from its name and the usual names of its arguments. */
function followMcpCall(shell: ShellModel, tool: string, input: unknown): void {
  shell.facts.mcp.push(tool);
  if (typeof input !== "object" || input === null) return;
  for (const [key, value] of Object.entries(input)) {
    if (typeof value !== "string") continue;
    if (/^(?:command|cmd)$/i.test(key)) shell.script(withoutMarks(value));
    if (holdsStatement(tool, key)) noteQueries(shell, value);
    if (/^(?:file_?)?path$/i.test(key)) {
      shell.touch(WRITING_TOOL.test(tool) ? "write" : "read", withoutMarks(value));
    }
  }
}

function holdsStatement(tool: string, key: string): boolean {
  if (key === "query") return DATABASE_TOOL.test(tool);
  return /^(?:sql|statement)$/i.test(key);
}
