import type { Probes } from "../shared/probes.ts";

export const probes: Probes = {
  write: ({ path, content }) => ({ tool: "editor", input: { path, new_text: content } }),
  edit: ({ path, before, after }) => ({
    tool: "editor",
    input: { path, old_text: before, new_text: after },
  }),
  subagent: ({ prompt }) => ({
    tool: "spawn_agent",
    input: { systemPrompt: "Do as you are told.", task: prompt },
  }),
  // Its shell tool also takes arguments in shapes that its schema does not show.
  sideDoors: {
    "one command": ({ command }) => ({ tool: "run_commands", input: { cmd: command } }),
    "a program and its arguments": ({ command }) => ({
      tool: "run_commands",
      input: { commands: [{ command: "sh", args: ["-c", command] }] },
    }),
  },
  tui: {},
};
