import { requiredFields } from "../common/json-schema.ts";
import { type Edit, editAsPatch } from "../harnesses/shared/probes.ts";
import type { MockCall, OfferedTool } from "../mock-model/types.ts";

// The calls that a harness gets unless it says otherwise: found by the names that agents give their tools and fields.

const PATH = /^(file_?path|path|absolute_path|file|target_?file)$/i;

export function writeCall(
  { path, content }: { path: string; content: string },
  offered: OfferedTool[],
): MockCall | undefined {
  return callOf(offered, /^(write|write_file|write_to_file|create|create_file)$/i, [
    [PATH, path],
    [/^(contents?|file_text|text|code_?content)$/i, content],
  ]);
}

/** Many agents edit only a file that they have read. */
export function editCall(
  { path, before, after }: Edit,
  offered: OfferedTool[],
): MockCall[] | undefined {
  const read = callOf(offered, /^(read|read_file|view)$/i, [[PATH, path]]);
  const edit = callOf(offered, /^(edit|edit_file|replace|str_replace|search_replace|patch)$/i, [
    [PATH, path],
    [/^old_?(string|str|text)$/i, before],
    [/^new_?(string|str|text)$/i, after],
  ]);
  return edit && [...(read ? [read] : []), edit];
}

export function patchCall(edit: Edit, offered: OfferedTool[]): MockCall | undefined {
  const freeText = offered.find(({ name, schema }) => name === "apply_patch" && !schema);
  if (freeText)
    return { tool: freeText.name, namespace: freeText.namespace, input: editAsPatch(edit) };
  return callOf(offered, /^apply_patch$/i, [[/^(input|patch|patch_?text)$/i, editAsPatch(edit)]]);
}

export function mcpCall(
  { tool, input }: { tool: string; input: Record<string, string> },
  offered: OfferedTool[],
): MockCall | undefined {
  const found = offered.find(({ name }) => name.endsWith(tool));
  return found && { tool: found.name, namespace: found.namespace, input };
}

export function subagentCall(
  { prompt }: { prompt: string },
  offered: OfferedTool[],
): MockCall | undefined {
  const call = callOf(offered, /^(task|agent)$/i, [[/^(prompt|task)$/, prompt]]);
  if (!call || typeof call.input === "string") return undefined;
  const type = ["subagent_type", "agent_type"].find((name) => name in (call.input as object));
  const description = offered.find(({ name }) => name === call.tool)?.description ?? "";
  const general = description.includes("general-purpose") ? "general-purpose" : "general";
  const guessed = type && /\s/.test(String(call.input[type]));
  return guessed ? { ...call, input: { ...call.input, [type]: general } } : call;
}

/** The first tool of such a name that has a field for each value. */
function callOf(
  offered: OfferedTool[],
  names: RegExp,
  values: [RegExp, string][],
): MockCall | undefined {
  for (const { name, namespace, schema = {} } of offered.filter((tool) => names.test(tool.name))) {
    const fields = Object.keys(schema.properties ?? {});
    const entries = values.map(([pattern, value]) => [
      fields.find((field) => pattern.test(field)),
      value,
    ]);
    if (entries.some(([field]) => !field)) continue;
    return {
      tool: name,
      namespace,
      input: { ...requiredFields(schema), ...Object.fromEntries(entries) },
    };
  }
  return undefined;
}
