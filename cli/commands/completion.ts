import { Argument, Command } from "commander";
import { HARNESSES } from "../../harnesses/registry.ts";
import { COMMANDS, loadCommand } from "../commands.ts";
import { outline } from "../completion/outline.ts";
import { COMPLETION_SCRIPTS } from "../completion/scripts.ts";
import { print } from "../output.ts";

const HOW = `
Load it from your shell's start-up file:
  bash: source <(sandbox completion bash)
  zsh:  source <(sandbox completion zsh)
  fish: sandbox completion fish | source`;

export function define(command: Command): void {
  command
    .addArgument(new Argument("<shell>").choices(Object.keys(COMPLETION_SCRIPTS)))
    .addHelpText("after", HOW)
    .action(async (shell: keyof typeof COMPLETION_SCRIPTS) => {
      const program = new Command("sandbox");
      for (const [name, { alias }] of Object.entries(COMMANDS)) {
        await (await loadCommand(name)).define(program.command(name).aliases(alias ? [alias] : []));
      }
      const harnesses = HARNESSES.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
      print(COMPLETION_SCRIPTS[shell](outline(program, harnesses)));
    });
}
