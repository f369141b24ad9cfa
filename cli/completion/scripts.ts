import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { CommandOutline } from "./outline.ts";

/** Lets zsh use bash's completion script. */
const ZSH_PRELUDE = `autoload -Uz compinit bashcompinit
(( $+functions[compdef] )) || compinit
bashcompinit
`;

/** Makes the completion script for each shell. */
export const COMPLETION_SCRIPTS = {
  bash: (commands: CommandOutline[]): string => fillTemplate("sandbox.bash", commands),
  zsh: (commands: CommandOutline[]): string => ZSH_PRELUDE + fillTemplate("sandbox.bash", commands),
  fish: (commands: CommandOutline[]): string => fillTemplate("sandbox.fish", commands),
};

function fillTemplate(template: string, commands: CommandOutline[]): string {
  return readFileSync(packagePath("cli/completion", template), "utf8")
    .replace("{{table}}", commands.flatMap(tableLines).join("\n"))
    .trimEnd();
}

/** The lines of the form `KEY=WORDS` in which a script looks answers up. No word holds a quote. */
function tableLines({ path, flags, words, takesName, repeats, values }: CommandOutline): string[] {
  const operands = [...words];
  if (takesName) operands.push("NAME");
  if (repeats) operands.push("...");
  return [
    `${path}=${operands.join(" ")}`,
    `${path} -=${flags.join(" ")}`,
    ...values.map(([flag, choices]) => `${path} ${flag}=${choices.join(" ")}`),
  ];
}
