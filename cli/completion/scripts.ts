import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { CommandOutline } from "./outline.ts";

/** The script for each shell. */
export const COMPLETION_SCRIPTS = {
  bash: (places: CommandOutline[]): string => fill("sandbox.bash", places),
  zsh: (places: CommandOutline[]): string =>
    `autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n${fill("sandbox.bash", places)}`,
  fish: (places: CommandOutline[]): string => fill("sandbox.fish", places),
};

/** Each script looks its answers up in lines of the form `KEY=WORDS`. No word holds a quote. */
function fill(template: string, places: CommandOutline[]): string {
  const lines = places.flatMap(({ path, flags, words, takesName, repeats, values }) => [
    `${path}=${[...words, ...(takesName ? ["NAME"] : []), ...(repeats ? ["..."] : [])].join(" ")}`,
    `${path} -=${flags.join(" ")}`,
    ...values.map(([flag, choices]) => `${path} ${flag}=${choices.join(" ")}`),
  ]);
  return readFileSync(packagePath("cli/completion", template), "utf8")
    .replace("{{table}}", lines.join("\n"))
    .trimEnd();
}
