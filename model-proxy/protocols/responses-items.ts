import { shellQuote } from "../../common/text.ts";
import type { Action } from "../../guard/types.ts";
import {
  asObject,
  asString,
  contentText,
  type JsonObject,
  objectsIn,
  withParagraph,
} from "../json.ts";
import {
  argumentsText,
  type CallSlot,
  parseArguments,
  type ResultSlot,
  type WireCall,
} from "./protocol.ts";

/** For calls of the agent's own tools: the field with the arguments, and its events' name. */
export const AGENT_TOOL_ITEMS = new Map<unknown, { field: string; events: string }>([
  ["function_call", { field: "arguments", events: "response.function_call_arguments" }],
  ["custom_tool_call", { field: "input", events: "response.custom_tool_call_input" }],
]);

/** The tools that the API defines and the agent runs. They mean the same in every agent. */
const API_TOOLS = new Map<unknown, { field?: string; describe(input: JsonObject): Action[] }>([
  [
    "shell_call",
    { field: "action", describe: ({ commands }) => wordsOf(commands).map(shellAction) },
  ],
  [
    "local_shell_call",
    {
      field: "action",
      describe: ({ command }) => [shellAction(wordsOf(command).map(shellQuote).join(" "))],
    },
  ],
  ["apply_patch_call", { field: "operation", describe: patchActions }],
  ["computer_call", { describe: () => [] }],
]);

/** The call that an item of the Responses API is, if the agent is to run it. */
export function itemCallsOf(item: JsonObject): CallSlot[] {
  const field = AGENT_TOOL_ITEMS.get(item.type)?.field;
  return field ? [ownCall(item, field)] : apiCall(item);
}

export function itemResultsOf(item: JsonObject): ResultSlot[] {
  if (!asString(item.type).endsWith("_call_output")) return [];
  const printed = objectsIn(item.output).flatMap(
    ({ stdout, stderr }) => asString(stdout) + asString(stderr) || [],
  );
  return [
    {
      // A local shell's result names its call in `id`.
      id: asString(item.call_id ?? item.id),
      text: printed.join("\n") || contentText(item.output),
      replace: (output) => Object.assign(item, { output }),
      append: (text) => Object.assign(item, { output: outputWith(item, text) }),
    },
  ];
}

/** The API's own shell has a list of what each command printed, and other tools have content. */
function outputWith({ type, output }: JsonObject, text: string): unknown {
  if (type === "computer_call_output") return output;
  if (type !== "shell_call_output") return withParagraph(output, text, "input_text");
  const [first = {}, ...rest] = objectsIn(output);
  return [{ ...first, stderr: withParagraph(first.stderr, text, "text") }, ...rest];
}

function ownCall(item: JsonObject, field: string): CallSlot {
  const [name, namespace] = [asString(item.name), asString(item.namespace)];
  const tool = namespace.startsWith("mcp__") ? `${namespace.replace(/__$/, "")}__${name}` : name;
  const input = field === "input" ? asString(item.input) : parseArguments(item.arguments);
  return {
    call: { id: asString(item.call_id), tool, input },
    replace(call) {
      if (call.tool !== tool) Object.assign(item, { name: call.tool, namespace: undefined });
      item[field] = argumentsText(call);
    },
  };
}

function apiCall(item: JsonObject): CallSlot[] {
  const known = API_TOOLS.get(item.type);
  // A shell in the vendor's container has already run.
  if (!known || asObject(item.environment).type === "container_reference") return [];
  const { field, describe } = known;
  const id = asString(item.call_id ?? item.id);
  const input = field ? asObject(item[field]) : { action: item.action, actions: item.actions };
  function replace(call: WireCall): void {
    if (call.actions) {
      Object.assign(item, field ? { [field]: call.input } : call.input);
      return;
    }
    // These items cannot be emptied, so the item becomes a function call. In a later request, the
    // API wants that to have only a function call's fields and id prefix.
    for (const name of Object.keys(item)) delete item[name];
    const emptied = { name: call.tool, arguments: argumentsText(call), status: "completed" };
    Object.assign(item, { type: "function_call", id: `fc_${id}`, call_id: id, ...emptied });
  }
  return [
    {
      call: {
        id,
        tool: asString(item.type).replace(/_call$/, ""),
        input,
        actions: describe(input),
      },
      replace,
    },
  ];
}

function wordsOf(list: unknown): string[] {
  return [list].flat().map(asString);
}

function shellAction(command: string): Action {
  return { kind: "shell", command };
}

function patchActions({ type, path, diff }: JsonObject): Action[] {
  const content = (asString(diff).match(/(?<=^\+).*/gm) ?? []).join("\n");
  return [{ kind: "write", path: asString(path), content, deletes: type === "delete_file" }];
}
