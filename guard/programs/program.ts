import type { ProgramRun } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";

export interface Invocation {
  name: string;
  args: readonly string[];
  /** Empty where nothing is piped in. */
  stdin: string;
  /**
   * What rules will see of it, for a model to put in a plainer form. Absent for `--help` and a dry
   * run.
   */
  run?: ProgramRun;
}

/**
 * Notes what a program would do. It returns what the program prints, where that is worth knowing.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: most models have no output to tell of
export type ProgramModel = (invocation: Invocation, shell: ShellModel) => string | undefined | void;

/** Models by the names that they serve, split by spaces. */
export type ProgramModels = Readonly<Record<string, ProgramModel>>;

export interface ParsedOptions {
  operands: string[];
  /** Whether any of these options, split by spaces, was given. */
  has(names: string): boolean;
  values(names: string): string[];
}

/**
 * Reads arguments as getopt does. `valued` lists the options that take a value. With `leading`,
 * options end at the first operand, as they do for a program that runs another.
 */
export function parseOptions(args: readonly string[], valued = "", leading = false): ParsedOptions {
  const takesValue = (name: string): boolean => isListed(name, valued);
  const given: [name: string, value: string][] = [];
  let operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    const isOption = arg.length > 1 && arg.startsWith("-");
    if (arg === "--") {
      operands = operands.concat(args.slice(index + 1));
      break;
    }
    if (leading && !isOption) {
      operands = operands.concat(args.slice(index));
      break;
    }
    if (!isOption) operands.push(arg);
    else if (takesValue(arg)) given.push([arg, args[++index] ?? ""]);
    else if (arg.startsWith("--")) {
      const equals = arg.indexOf("=");
      given.push(equals < 0 ? [arg, ""] : [arg.slice(0, equals), arg.slice(equals + 1)]);
    } else {
      for (let at = 1; at < Math.min(arg.length, 32); at++) {
        const name = `-${arg[at]}`;
        if (takesValue(name)) {
          given.push([name, arg.slice(at + 1) || (args[++index] ?? "")]);
          break;
        }
        given.push([name, ""]);
      }
    }
  }
  const values = (names: string): string[] =>
    given.filter(([name]) => isListed(name, names)).map(([, value]) => value);
  return { operands, values, has: (names) => given.some(([name]) => isListed(name, names)) };
}

/** The values of these options, split by spaces, where no other option matters. */
export function optionValues(args: readonly string[], names: string): string[] {
  return parseOptions(args, names).values(names);
}

/** The arguments before the one at `index`. All of them if it is -1, as from a failed search. */
export function argsBefore(args: readonly string[], index: number): readonly string[] {
  if (index < 0) return args;
  return args.slice(0, index);
}

/** The arguments after the first `marker`, or `undefined` if there is none. */
export function argsAfter(args: readonly string[], marker: string): string[] | undefined {
  const index = args.indexOf(marker);
  if (index < 0) return undefined;
  return args.slice(index + 1);
}

function isListed(name: string, list: string): boolean {
  return list.includes(name) && ` ${list} `.includes(` ${name} `);
}
