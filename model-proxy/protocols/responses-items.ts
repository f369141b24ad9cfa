import { shellQuote } from "../../common/text.ts";
import type { Action } from "../../guard/types.ts";
import { type Json, record, records, stringOf, textOf } from "../json.ts";
import {
  argumentsText,
  type CallSlot,
  parseArguments,
  type ResultSlot,
  type WireCall,
} from "./protocol.ts";

/** For the calls of the agent's own tools: the item's field with the arguments, and the events that stream it. */
export const OWN_TOOLS = new Map<unknown, { field: string; events: string }>([
  ["function_call", { field: "arguments", events: "response.function_call_arguments" }],
  ["custom_tool_call", { field: "input", events: "response.custom_tool_call_input" }],
]);

/** The tools that the API defines and the agent runs. They mean the same in every agent. */
const API_TOOLS = new Map<unknown, { field?: string; describe(input: Json): Action[] }>([
  ["shell_call", { field: "action", describe: ({ commands }) => wordsOf(commands).map(runs) }],
  [
    "local_shell_call",
    {
      field: "action",
      describe: ({ command }) => [runs(wordsOf(command).map(shellQuote).join(" "))],
    },
  ],
  ["apply_patch_call", { field: "operation", describe: patches }],
  ["computer_call", { describe: () => [] }],
]);

/** The call that an item of the Responses API is, if the agent is to run it. */
export function callsOf(item: Json): CallSlot[] {
  const field = OWN_TOOLS.get(item.type)?.field;
  return field ? [ownCall(item, field)] : apiCall(item);
}

export function resultsOf(item: Json): ResultSlot[] {
  if (!stringOf(item.type).endsWith("_call_output")) return [];
  const printed = records(item.output).flatMap(
    ({ stdout, stderr }) => stringOf(stdout) + stringOf(stderr) || [],
  );
  return [
    {
      // A local shell's result names its call in `id`.
      id: stringOf(item.call_id ?? item.id),
      text: printed.join("\n") || textOf(item.output),
      replace: (output) => Object.assign(item, { output }),
    },
  ];
}

function ownCall(item: Json, field: string): CallSlot {
  const [name, namespace] = [stringOf(item.name), stringOf(item.namespace)];
  const tool = namespace.startsWith("mcp__") ? `${namespace.replace(/__$/, "")}__${name}` : name;
  const input = field === "input" ? stringOf(item.input) : parseArguments(item.arguments);
  return {
    call: { id: stringOf(item.call_id), tool, input },
    replace(call) {
      if (call.tool !== tool) Object.assign(item, { name: call.tool, namespace: undefined });
      item[field] = argumentsText(call);
    },
  };
}

function apiCall(item: Json): CallSlot[] {
  const known = API_TOOLS.get(item.type);
  // A shell in the vendor's container has already run.
  if (!known || record(item.environment).type === "container_reference") return [];
  const { field, describe } = known;
  const id = stringOf(item.call_id ?? item.id);
  const input = field ? record(item[field]) : { action: item.action, actions: item.actions };
  function replace(call: WireCall): void {
    if (call.actions) return void Object.assign(item, field ? { [field]: call.input } : call.input);
    // These items cannot be emptied. In a later request, the API wants a function call's own fields and id prefix.
    for (const name of Object.keys(item)) delete item[name];
    const emptied = { name: call.tool, arguments: argumentsText(call), status: "completed" };
    Object.assign(item, { type: "function_call", id: `fc_${id}`, call_id: id, ...emptied });
  }
  return [
    {
      call: {
        id,
        tool: stringOf(item.type).replace(/_call$/, ""),
        input,
        actions: describe(input),
      },
      replace,
    },
  ];
}

function wordsOf(list: unknown): string[] {
  return [list].flat().map(stringOf);
}

function runs(command: string): Action {
  return { kind: "shell", command };
}

function patches({ type, path, diff }: Json): Action[] {
  const content = (stringOf(diff).match(/(?<=^\+).*/gm) ?? []).join("\n");
  return [{ kind: "write", path: stringOf(path), content, deletes: type === "delete_file" }];
}
