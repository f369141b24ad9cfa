import type { Command } from "commander";

/** Each command's file in `commands/` adds its own arguments, options and action. */
export interface CommandModule {
  /** `words` are the arguments after the command's name. */
  define(command: Command, words?: string[]): void | Promise<void>;
}

/** The commands in the order of `--help`. Only the one that runs is loaded, for a quick start. */
export const COMMANDS: Readonly<Record<string, { summary: string; alias?: string }>> = {
  setup: { summary: "Find or install the engine, then build and check the agents" },
  run: { summary: "Start an agent in a sandbox, from a verified image" },
  doctor: { summary: "Say what is wrong, and how to mend it" },
  image: { summary: "Build, check and manage images" },
  coverage: { summary: "Show what each agent was measured to enforce" },
  list: { summary: "List sandboxes", alias: "ls" },
  status: { summary: "Show one sandbox's tier, hook activity and refusals" },
  connect: { summary: "Attach the terminal to a detached sandbox" },
  exec: { summary: "Run a command in a running sandbox" },
  logs: { summary: "Print a detached sandbox's output" },
  stop: { summary: "Stop sandboxes" },
  rm: { summary: "Remove sandboxes" },
  prune: { summary: "Remove stopped sandboxes and old snapshots" },
  diff: { summary: "Show what a run changed" },
  undo: { summary: "Put the project back as it was before a run" },
  apply: { summary: "Merge the work of a --copy run into the project" },
  allow: { summary: "Let sandboxes reach a host" },
  guardrail: { summary: "Show or change the guard's posture" },
  policy: { summary: "Show the rules, or try a command against them" },
  alerts: { summary: "Read the audit log" },
  config: { summary: "Print the configuration in force, and where it is" },
  "mock-model": { summary: "Serve a scripted model for your own tests" },
  completion: { summary: "Print a shell completion script" },
};

export function loadCommand(name: string): Promise<CommandModule> {
  return import(`./commands/${name}.ts`);
}
