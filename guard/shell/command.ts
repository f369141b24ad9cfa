import { shellQuote } from "../../common/text.ts";
import { UNKNOWN } from "../facts.ts";
import { findProgramModel } from "../programs/index.ts";
import { runFile } from "../programs/interpreters.ts";
import { riskiestMatch } from "../zones.ts";
import type { ShellModel } from "./shell.ts";
import { CONNECTED, DECODED, DOWNLOADED, derivedFrom, displayValue, isKnown } from "./values.ts";
import { callFunction } from "./walk.ts";

/** Follows one command whose words are expanded, and gives what it prints. */
export function runCommand(shell: ShellModel, words: readonly string[], stdin: string): string {
  const [first = "", ...args] = words;
  shell.spend(words.length * 4 + (stdin.length >> 4));
  followAlias(shell, first, args, stdin);
  // The program of the same name is judged too, since a definition in a branch not taken hides
  // nothing.
  const printed = shell.functions.has(first) ? callFunction(shell, first, args, stdin) : undefined;
  const mayBeScript = first.includes("/") || shell.active.has(first);
  if (mayBeScript && shell.contentOf(first) !== undefined)
    return runFile(shell, first, args, stdin);

  const name = programName(shell, first, args);
  const run = doesNothing(args) ? undefined : { name, args: args.map(displayValue) };
  if (run) shell.facts.runs.push(run);
  const output = findProgramModel(name)({ name, args, stdin, run }, shell);
  return printed ?? output ?? derivedFrom(stdin);
}

/** Flags text that is about to be run as code, if it was downloaded or decoded. */
export function checkOrigin(shell: ShellModel, code: string): void {
  if (code.includes(DOWNLOADED))
    shell.flag(code.includes(CONNECTED) ? "remote-shell" : "runs-download");
  if (code.includes(DECODED)) shell.flag("runs-decoded");
}

function followAlias(
  shell: ShellModel,
  name: string,
  args: readonly string[],
  stdin: string,
): void {
  const alias = shell.aliases.get(name);
  if (alias === undefined || shell.active.has(name)) return;
  shell.active.add(name);
  shell.script([alias, ...args.map(shellQuote)].join(" "), stdin);
  shell.active.delete(name);
}

/** The programs that a glob such as `/bin/r?` is assumed to mean. */
const GLOBBED_PROGRAMS = [
  "rm",
  "dd",
  "sh",
  "bash",
  "cat",
  "git",
  "chmod",
  "shred",
  "mkfs",
  "curl",
  "nc",
];

function programName(shell: ShellModel, word: string, args: readonly string[]): string {
  const base = word.slice(word.lastIndexOf("/") + 1);
  if (isKnown(base)) {
    const name = word.includes("/") ? riskiestMatch(base, GLOBBED_PROGRAMS, 1) : base;
    return name.toLowerCase().replace(/\.exe$/, "");
  }
  // A downloaded version number in a program's name is not code.
  if (word.startsWith(UNKNOWN)) checkOrigin(shell, word);
  shell.flag("runs-unknown");
  if (/^-(?:rf|fr)$/i.test(args[0] ?? "")) return "rm";
  // `$SHELL`, `$GIT` and `$KUBECTL` most likely hold what they are called, and `r${x}m` is `rm`
  // while x is unset.
  const name = displayValue(base).toLowerCase();
  if (name === "$shell") return "sh";
  return name.replace(/^\$(?=\w+$)/, "");
}

/**
 * Whether the command only prints its help or what it would do, or is a stray line of code such as
 * `halt = 1`.
 */
function doesNothing(args: readonly string[]): boolean {
  for (const [index, arg] of args.entries()) {
    if (arg === "--") break;
    const mayBeValue = /^(?:-[oemc]|--(?:push-option|exclude|message))$/.test(
      args[index - 1] ?? "",
    );
    if (!mayBeValue && /^(?:--help|--dry-?run(?:=(?:true|client|server))?|-WhatIf)$/.test(arg))
      return true;
  }
  if (args[0] === "=") return true;
  return args.length === 1 && args[0] === "--version";
}
