import { InvalidArgumentError, Option } from "commander";
import { RUNTIME_NAMES } from "../runtime/types.ts";

/** An option that takes one of these words, in any letter case. */
export function choiceOption(
  flags: string,
  description: string,
  choices: readonly string[],
): Option {
  return new Option(flags, description).choices(choices).argParser((text) => {
    const choice = text.toLowerCase();
    if (choices.includes(choice)) return choice;
    throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
  });
}

export function runtimeOption(): Option {
  return choiceOption("--runtime <name>", "where sandboxes run", RUNTIME_NAMES);
}
