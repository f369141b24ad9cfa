import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { Place } from "./outline.ts";

/** The script for each shell. */
export const SCRIPTS = {
  bash: (places: Place[]): string => fill("sandbox.bash", places),
  zsh: (places: Place[]): string =>
    `autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n${fill("sandbox.bash", places)}`,
  fish: (places: Place[]): string => fill("sandbox.fish", places),
};

/** Each script looks its answers up in lines of the form `KEY=WORDS`. No word holds a quote. */
function fill(template: string, places: Place[]): string {
  const lines = places.flatMap(({ path, flags, words, takesName, repeats, values }) => [
    `${path}=${[...words, ...(takesName ? ["NAME"] : []), ...(repeats ? ["..."] : [])].join(" ")}`,
    `${path} -=${flags.join(" ")}`,
    ...values.map(([flag, choices]) => `${path} ${flag}=${choices.join(" ")}`),
  ]);
  return readFileSync(packagePath("cli/completion", template), "utf8")
    .replace("{{table}}", lines.join("\n"))
    .trimEnd();
}
