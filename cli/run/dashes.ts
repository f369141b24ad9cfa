import type { Command } from "commander";

/** Commander joins the words before and after `--`. This parts them again. */
export function splitAtDashes(
  operands: string[],
  argv: string[] = process.argv,
): [before: string[], after: string[]] {
  const after = argv.includes("--") ? argv.slice(argv.indexOf("--") + 1) : [];
  return [operands.slice(0, Math.max(0, operands.length - after.length)), after];
}

/** An unknown option is most often one that was meant for the program inside. */
export function hintAtDashes(command: Command, hint: string): Command {
  return command.configureOutput({
    outputError: (text, write) =>
      write(text.startsWith("error: unknown option") ? `${text}  ${hint}\n` : text),
  });
}
