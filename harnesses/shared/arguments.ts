import { type SandboxError, usageError } from "../../common/errors.ts";
import type { LaunchOptions } from "../types.ts";

/** Flags that take no value in any agent, so that the word after one can be a subcommand. */
const COMMON_SWITCHES = ["--debug", "--verbose", "--yolo", "--no-color"];

/**
 * Whether to switch the agent's own permission prompts off. They stay on under `--safe`, and when
 * the user gives one of `permissionFlags`, with which the agent is told what it may do.
 */
export function skipsPrompts({ safe, args }: LaunchOptions, permissionFlags: string[]): boolean {
  return !safe && !hasFlag(args, ...permissionFlags);
}

/** Whether one of these flags is given, in any spelling: `--a-b`, `--aB=1`, `-s` or `-ys`. */
export function hasFlag(args: string[], ...flags: string[]): boolean {
  const letters = flags.filter(isShortFlag).map((flag) => flag.slice(1));
  const groups = beforeDashes(args).filter((word) => /^-[a-z]{2,3}$/i.test(word));
  if (groups.some((group) => letters.some((letter) => group.includes(letter)))) return true;
  return flagValues(args, ...flags).length > 0;
}

/** The values of these flags, in order: from `--flag value`, `--flag=value` and `-fvalue`. */
export function flagValues(args: string[], ...flags: string[]): string[] {
  const given = beforeDashes(args);
  return given.flatMap((word, index) => {
    const [name = "", ...value] = word.split("=");
    if (flags.some((flag) => isSameFlag(name, flag))) {
      return value.length > 0 ? value.join("=") : (given[index + 1] ?? "");
    }
    const hasValueAttached = flags.some((flag) => isShortFlag(flag) && word.startsWith(flag));
    return hasValueAttached ? word.slice(2) : [];
  });
}

/**
 * Takes the subcommand out of the user's arguments, if the first word that is neither a flag nor a
 * flag's value is one of `names`. `switches` are the agent's flags that take no value.
 */
export function splitSubcommand(
  args: string[],
  names: string[],
  switches: string[] = [],
): { subcommand?: string; rest: string[] } {
  const takesValue = (word = ""): boolean =>
    /^(--[^=]+|-\w)$/.test(word) && ![...COMMON_SWITCHES, ...switches].includes(word);
  const index = beforeDashes(args).findIndex(
    (word, at) => !word.startsWith("-") && !takesValue(args[at - 1]),
  );
  const subcommand = names.find((name) => name === args[index]);
  if (subcommand === undefined) return { rest: args };
  return { subcommand, rest: args.toSpliced(index, 1) };
}

/** Whether the user's arguments name one of these subcommands. */
export function hasSubcommand(args: string[], names: string[], switches?: string[]): boolean {
  return splitSubcommand(args, names, switches).subcommand !== undefined;
}

/** Whether the first argument is no flag. For an agent that takes no prompt as an argument. */
export function startsWithSubcommand([first]: string[]): boolean {
  return first !== undefined && !first.startsWith("-");
}

/** These arguments if the condition holds, and otherwise none. */
export function argsIf(condition: boolean, ...args: string[]): string[] {
  return condition ? args : [];
}

/** `FLAG=VALUE`, or nothing without a value. In this form no value can pass for a flag. */
export function valueArgs(flag: string, value: string | undefined): string[] {
  return argsIf(value !== undefined, `${flag}=${value}`);
}

/** The prompt as the last argument, after `--`, or nothing without one. */
export function promptArgs(prompt: string | undefined): string[] {
  return prompt === undefined ? [] : ["--", prompt];
}

/** The prompt that a TUI starts with. A headless run's goes through stdin. */
export function tuiPrompt({ headless, prompt }: LaunchOptions): string | undefined {
  return headless ? undefined : prompt;
}

/** A long list of names, written as text. */
export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** The refusal of a flag that asks for the agent's own sandbox. */
export function nestedSandboxError(title: string, flag: string): SandboxError {
  return usageError(
    `${flag} needs ${title}'s own sandbox, which cannot start inside this one.`,
    "Leave it out. With --copy your files stay as they are, and with --safe the agent asks first.",
  );
}

function beforeDashes(args: string[]): string[] {
  const end = args.indexOf("--");
  return end === -1 ? args : args.slice(0, end);
}

function isShortFlag(flag: string): boolean {
  return flag.length === 2;
}

/** yargs takes a long flag in camel case too, and Go takes it with one dash. */
function isSameFlag(word: string, flag: string): boolean {
  if (isShortFlag(flag)) return word === flag;
  const bare = (name: string): string => name.replaceAll("-", "").toLowerCase();
  return word.startsWith("-") && bare(word) === bare(flag);
}
