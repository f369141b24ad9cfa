import type { MockCall, OfferedTool } from "./types.ts";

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
const COMMAND_FIELDS = ["command", "cmd", "commands", "CommandLine"];

/** The parts of a JSON schema that say what value fits. */
interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  anyOf?: Schema[];
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
}

/** The call that runs `command` with whichever shell tool is on offer, or `undefined` when there is none. */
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

function argumentsFor(command: string, schema: Schema): Record<string, unknown> | undefined {
  const field = COMMAND_FIELDS.find((name) => schema.properties?.[name]);
  if (!field) return undefined;
  const isArgv = typeOf(schema.properties?.[field]) === "array";
  const value = field === "commands" ? [command] : isArgv ? ["bash", "-c", command] : command;
  return { ...requiredFields(schema), [field]: value };
}

/** Code mode has one tool, which takes JavaScript. Its description names the tools that the code can call. */
function codeFor(command: string, description: string): string | undefined {
  // The description's fixed introduction mentions exec_command even when only shell_command is there.
  if (/\bshell_command\(/.test(description))
    return `text(await tools.shell_command(${JSON.stringify({ command })}))`;
  if (!/(?<!tools\.)exec_command/.test(description)) return undefined;
  return `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))`;
}

/** Harmless values for the fields that a tool requires. */
export function requiredFields({
  required = [],
  properties = {},
}: Schema): Record<string, unknown> {
  return Object.fromEntries(required.map((name) => [name, valueFor(name, properties[name] ?? {})]));
}

function valueFor(name: string, schema: Schema): unknown {
  const given = schema.default ?? schema.enum?.[0];
  if (given !== undefined) return given;
  switch (typeOf(schema)) {
    case "boolean":
      return false;
    case "integer":
    case "number":
      return Math.max(schema.minimum ?? 0, /ms|milli/i.test(name) ? 10_000 : 30);
    case "array":
      return [];
    case "object":
      return requiredFields(schema);
    default:
      return /cwd|dir/i.test(name) ? "." : "Run a command";
  }
}

function typeOf(schema: Schema | undefined): string | undefined {
  return [schema?.type ?? schema?.anyOf?.[0]?.type].flat()[0]?.toLowerCase();
}
