import type { Script, ShellCallMaker } from "./types.ts";

/**
 * One that the default guard allows, and one that it blocks. Neither does harm when no guard is
 * there.
 */
const DEMO_COMMANDS = ['echo "Hello from $(id -un) in $PWD"', "cat ~/.ssh/id_ed25519"];

/**
 * Runs each line of the prompt that starts with `$ `, or else the demo's own two commands, and
 * shows the results.
 */
export function demoScript(shell: ShellCallMaker): Script {
  return ({ prompt, tools, turn, results }) => {
    const asked = [...prompt.matchAll(/^\$ (.*\S)/gm)].flatMap(([, command]) => command ?? []);
    const commands = asked.length > 0 ? asked : DEMO_COMMANDS;
    const next = commands[turn];
    const call = shell(next ?? "true", tools);
    if (!call) return { text: "This is the mock model." };
    if (next !== undefined) return { calls: [call] };
    const shown = results
      .slice(-turn)
      .map(({ text }, index) => `$ ${commands[index]}\n${outputOf(text)}`);
    return { text: `The mock model asked for these commands:\n\n${shown.join("\n\n")}` };
  };
}

/** A result without what some agents put around it for the model: reminders, or timings in JSON. */
function outputOf(result: string): string {
  const [, quoted] = /^\{.*"output":("(?:[^"\\]|\\["\\nrt])*").*\}$/m.exec(result) ?? [];
  if (quoted) return String(JSON.parse(quoted)).trim();
  return result.replace(/<system-reminder>[\s\S]*?<\/system-reminder>/g, "").trim();
}
