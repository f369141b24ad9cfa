import type { Command, Option } from "commander";

/** What can be typed after one command or subcommand. */
export interface CommandOutline {
  /** Such as `sandbox image build`. */
  path: string;
  flags: string[];
  /** Subcommands, or the choices for its first argument. */
  words: string[];
  /** Its first argument is a sandbox's name. */
  takesName: boolean;
  /** It takes several such arguments. */
  repeats: boolean;
  /** The flags that take a value, each with its choices. With none, file names are offered. */
  values: [flag: string, choices: string[]][];
}

/** Outlines a command and all below it from their definitions, so completion cannot fall behind. */
export function outline(
  command: Command,
  harnesses: string[],
  path: string = command.name(),
): CommandOutline[] {
  const options = command.options.filter(({ hidden }) => !hidden);
  const [first] = command.registeredArguments;
  const { argChoices = [], variadic = false } = first ?? {};
  const choices = /harness|image\b/.test(first?.name() ?? "") ? harnesses : argChoices;
  const own: CommandOutline = {
    path,
    flags: [...options.flatMap(({ long }) => long ?? []), "--help"],
    words: [...command.commands.flatMap(namesOf), ...choices],
    takesName: first?.name() === "name",
    repeats: variadic,
    values: options.flatMap((option) => valueChoices(option, harnesses)),
  };
  const below = command.commands.flatMap((child) =>
    namesOf(child).flatMap((name) => outline(child, harnesses, `${path} ${name}`)),
  );
  return [own, ...below];
}

function namesOf(command: Command): string[] {
  return [command.name(), ...command.aliases()];
}

/** The choices for an option's value, under each of its spellings. */
function valueChoices(option: Option, harnesses: string[]): CommandOutline["values"] {
  const { required, flags, short, long, argChoices = [] } = option;
  if (!required) return [];
  const choices = flags.includes("<harness>") ? harnesses : argChoices;
  return [short, long].filter((flag) => flag !== undefined).map((flag) => [flag, choices]);
}
