import { Command, CommanderError } from "commander";
import { enableDebugLog } from "../common/debug.ts";
import { codeOf, EXIT } from "../common/errors.ts";
import manifest from "../package.json" with { type: "json" };
import { COMMANDS, loadCommand } from "./commands.ts";
import { printError } from "./output.ts";

const program = new Command("sandbox")
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride();

// `sandbox alerts | head` is not a failure.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") process.exitCode = printError(error);
  process.exit();
});

main().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else process.exitCode = printError(error);
});

async function main(): Promise<void> {
  const [wanted, ...words] = process.argv
    .slice(2)
    .filter((word) => !word.startsWith("-") && word !== "help");
  for (const [name, { summary, alias }] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (alias) command.alias(alias);
    if (wanted && (wanted === name || wanted === alias))
      await (await loadCommand(name)).define(command, words);
  }
  addDebugOption(program);
  // Otherwise `run codex -p --version` would print our version.
  await program.enablePositionalOptions().parseAsync();
}

function addDebugOption(command: Command): void {
  command.option("--debug", "print the debug log, with stack traces");
  command.on("option:debug", enableDebugLog);
  command.commands.forEach(addDebugOption);
}
