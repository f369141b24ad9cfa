// The calls that a harness gets unless it says otherwise. Each is found by the usual names of the
// agent's tool and of its fields.

import { requiredFields } from "../common/json-schema.ts";
import { type Edit, editAsPatch } from "../harnesses/shared/probes.ts";
import type { MockCall, OfferedTool } from "../mock-model/types.ts";

const PATH_FIELD = /^(file_?path|path|absolute_path|file|target_?file)$/i;

export function writeCall(
  { path, content }: { path: string; content: string },
  offered: OfferedTool[],
): MockCall | undefined {
  return findCall(offered, /^(write|write_file|write_to_file|create|create_file)$/i, [
    [PATH_FIELD, path],
    [/^(contents?|file_text|text|code_?content)$/i, content],
  ]);
}

/** Reads the file and then edits it, because many agents edit only what they have read. */
export function editCall(
  { path, before, after }: Edit,
  offered: OfferedTool[],
): MockCall[] | undefined {
  const read = findCall(offered, /^(read|read_file|view)$/i, [[PATH_FIELD, path]]);
  const edit = findCall(offered, /^(edit|edit_file|replace|str_replace|search_replace|patch)$/i, [
    [PATH_FIELD, path],
    [/^old_?(string|str|text)$/i, before],
    [/^new_?(string|str|text)$/i, after],
  ]);
  if (!edit) return undefined;
  return read ? [read, edit] : [edit];
}

export function patchCall(edit: Edit, offered: OfferedTool[]): MockCall | undefined {
  const freeText = offered.find(({ name, schema }) => name === "apply_patch" && !schema);
  if (freeText) {
    return { tool: freeText.name, namespace: freeText.namespace, input: editAsPatch(edit) };
  }
  return findCall(offered, /^apply_patch$/i, [[/^(input|patch|patch_?text)$/i, editAsPatch(edit)]]);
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
  const call = findCall(offered, /^(task|agent)$/i, [[/^(prompt|task)$/, prompt]]);
  if (!call || typeof call.input === "string") return undefined;
  const { input } = call;
  const typeField = ["subagent_type", "agent_type"].find((name) => name in input);
  // A required field with no list of values was filled with words, which name no type of agent.
  if (!typeField || !/\s/.test(String(input[typeField]))) return call;
  const description = offered.find(({ name }) => name === call.tool)?.description ?? "";
  const type = description.includes("general-purpose") ? "general-purpose" : "general";
  return { ...call, input: { ...input, [typeField]: type } };
}

/** A call of the first tool of such a name that has a field for each value. */
function findCall(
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
