import type { Command } from "commander";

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

/** Reads the places off the command line's own definition, so that completion cannot fall behind it. */
export function outline(
  command: Command,
  harnesses: string[],
  path: string = command.name(),
): CommandOutline[] {
  const namesOf = (child: Command): string[] => [child.name(), ...child.aliases()];
  const options = command.options.filter(({ hidden }) => !hidden);
  const [first] = command.registeredArguments;
  const choicesFor = (name = "", fixed: string[] = []): string[] =>
    /harness|image\b/.test(name) ? harnesses : fixed;
  const place: CommandOutline = {
    path,
    flags: [...options.flatMap(({ long }) => long ?? []), "--help"],
    words: [...command.commands.flatMap(namesOf), ...choicesFor(first?.name(), first?.argChoices)],
    takesName: first?.name() === "name",
    repeats: first?.variadic ?? false,
    values: options
      .filter(({ required }) => required)
      .flatMap(({ flags, short, long, argChoices }) =>
        [short, long].flatMap((flag): CommandOutline["values"] =>
          flag ? [[flag, choicesFor(/<harness>/.exec(flags)?.[0], argChoices)]] : [],
        ),
      ),
  };
  return [
    place,
    ...command.commands.flatMap((child) =>
      namesOf(child).flatMap((name) => outline(child, harnesses, `${path} ${name}`)),
    ),
  ];
}
