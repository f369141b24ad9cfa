import { type JsonSchema, requiredFields, schemaType } from "../../common/json-schema.ts";
import type { MockCall, OfferedTool } from "../../mock-model/types.ts";
import { COMMAND_FIELDS } from "./shell-arguments.ts";

/** The names that agents give their shell tool, in lower case and in order of preference. */
const SHELL_TOOLS = [
  "bash",
  "exec_command",
  "shell_command",
  "shell",
  "run_shell_command",
  "terminal",
  "run_commands",
  "run_command",
  "execute_command",
  "execute_bash",
  "run_terminal_command",
  "sys_os_shell",
  "exec",
];

/**
 * The call that runs `command` with whichever shell tool is on offer, or `undefined` when there is
 * none.
 */
export function shellCall(command: string, offered: OfferedTool[]): MockCall | undefined {
  for (const wanted of SHELL_TOOLS) {
    for (const tool of offered.filter(({ name }) => name.toLowerCase() === wanted)) {
      const input = tool.schema
        ? argumentsFor(command, tool.schema)
        : codeFor(command, tool.description ?? "");
      if (input) return { tool: tool.name, namespace: tool.namespace, input };
    }
  }
  return undefined;
}

function argumentsFor(command: string, schema: JsonSchema): Record<string, unknown> | undefined {
  const field = COMMAND_FIELDS.find((name) => schema.properties?.[name]);
  if (!field) return undefined;
  const others = requiredFields(schema);
  if (field === "commands") return { ...others, commands: [command] };
  const isArgv = schemaType(schema.properties?.[field]) === "array";
  return { ...others, [field]: isArgv ? ["bash", "-c", command] : command };
}

/**
 * Code mode has one tool, which takes JavaScript. Its description names the tools that the code can
 * call.
 */
function codeFor(command: string, description: string): string | undefined {
  // The description's fixed introduction mentions exec_command even when only shell_command is
  // there.
  if (/\bshell_command\(/.test(description)) {
    return `text(await tools.shell_command(${JSON.stringify({ command })}))`;
  }
  if (!/(?<!tools\.)exec_command/.test(description)) return undefined;
  return `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))`;
}
