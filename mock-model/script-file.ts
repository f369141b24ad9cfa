import * as z from "zod";
import { usageError } from "../common/errors.ts";
import { readTextIfPresent } from "../common/files.ts";
import { parseYaml } from "../common/yaml.ts";
import type { MockCall, Script, ShellCallMaker } from "./types.ts";

const call = z.strictObject({
  tool: z.string().min(1),
  namespace: z.string().optional(),
  input: z.union([z.string(), z.record(z.string(), z.unknown())]).default({}),
});
const turn = z.strictObject({
  text: z.string().optional(),
  shell: z.union([z.string(), z.array(z.string())]).optional(),
  calls: z.array(call).default([]),
});
const turns = z.array(turn).default([]);
const scriptFile = z.strictObject({
  version: z.literal(1).default(1),
  turns,
  scenarios: z.array(z.strictObject({ when: z.string(), turns })).default([]),
});

/** Reads a YAML or JSON script, in the format of docs/mock-model.md. */
export function loadScript(path: string, shellCall: ShellCallMaker): Script {
  const text = readTextIfPresent(path);
  if (text === undefined) throw usageError(`there is no script at ${path}`);
  const script = parseYaml(text, scriptFile, path);
  if (script.turns.length + script.scenarios.length === 0) {
    throw usageError(`${path} has no turns`, 'The smallest script is: turns: [{ text: "Hello" }]');
  }
  return ({ prompt, tools, turn: index }) => {
    const scenario = script.scenarios.find(({ when }) => prompt.includes(when)) ?? script;
    const reply = scenario.turns[index];
    if (!reply) return { text: "Done." };
    // Agents also ask for titles and summaries, and offer no tool then.
    const calls: MockCall[] = [];
    if (tools.length > 0) {
      const commands = [reply.shell ?? []].flat();
      calls.push(...commands.flatMap((command) => shellCall(command, tools) ?? []), ...reply.calls);
    }
    return { text: reply.text ?? (calls.length > 0 ? "" : "This is the mock model."), calls };
  };
}
