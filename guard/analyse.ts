import type { Facts, ProjectPaths } from "./facts.ts";
import { queriesOf } from "./programs/databases.ts";
import { request } from "./programs/network.ts";
import { ShellModel } from "./shell/shell.ts";
import { unmarked } from "./shell/values.ts";
import type { ToolCall } from "./types.ts";
import { resolve } from "./zones.ts";

/** Works out what a call would do, without running any of it. `size` is the length of its text. */
export function analyse(call: ToolCall, place: ProjectPaths, size: number): Facts {
  const shell = new ShellModel(place, resolve(place.project, unmarked(call.cwd), place.home), size);
  for (const action of call.actions) {
    // A shell drops NUL characters from its source, so `r\0m` is `rm`.
    if (action.kind === "shell") shell.script(unmarked(action.command).replaceAll("\0", ""));
    else if (action.kind === "read") shell.touch("read", unmarked(action.path));
    else if (action.kind === "write")
      shell.touch(action.deletes ? "delete" : "write", unmarked(action.path));
    else if (action.kind === "fetch") request(shell, "GET", unmarked(action.url));
    else {
      shell.facts.mcp.push(`${action.server}/${action.tool}`);
      analyseArguments(shell, call.input);
    }
  }
  return shell.facts;
}

/** An MCP tool is a black box, but the usual names of its arguments say what they hold. */
function analyseArguments(shell: ShellModel, input: unknown): void {
  for (const [key, value] of Object.entries(
    typeof input === "object" && input !== null ? input : {},
  )) {
    if (typeof value !== "string") continue;
    if (/^(?:command|cmd)$/i.test(key)) shell.script(unmarked(value));
    else if (/^(?:sql|statement)$/i.test(key) || (key === "query" && isDatabase(shell)))
      queriesOf(shell, value);
    else if (/^(?:file_?)?path$/i.test(key))
      shell.touch(writes(shell) ? "write" : "read", unmarked(value));
  }
}

function isDatabase({ facts }: ShellModel): boolean {
  return /sql|postgres|db|database|mongo|supabase|neon|snowflake|bigquery|clickhouse|\/query$/i.test(
    facts.mcp.at(-1) ?? "",
  );
}

function writes({ facts }: ShellModel): boolean {
  return /write|edit|create|delete|move/i.test(facts.mcp.at(-1) ?? "");
}
