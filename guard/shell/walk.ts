import {
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type Select,
  type Statement,
  type SyntaxNode,
  type While,
} from "unbash";
import { UNKNOWN } from "../facts.ts";
import { runCommand } from "./command.ts";
import { expandText, expandWord } from "./expand.ts";
import { withRedirects } from "./redirect.ts";
import type { ShellModel } from "./shell.ts";
import { displayValue } from "./values.ts";

/** Variables whose value another program will run. */
const HOLDS_COMMAND =
  /^(?:(?:GIT_)?(?:EDITOR|PAGER)|VISUAL|GIT_SSH_COMMAND|GIT_EXTERNAL_DIFF|PROMPT_COMMAND)$/;

/** Follows statements in order, taking every branch, and gives what they print. */
export function walkStatements(
  shell: ShellModel,
  statements: readonly Statement[],
  stdin: string,
): string {
  return statements.map((statement) => walk(shell, statement, stdin)).join("");
}

export function walk(shell: ShellModel, node: SyntaxNode, stdin: string): string {
  shell.spend(1);
  switch (node.type) {
    case "Command":
      return walkCommand(shell, node, stdin);
    case "Statement":
      if (node.background) return walkForked(shell, node.command, stdin);
      return walk(shell, node.command, stdin);
    case "Pipeline":
      shell.flowStart = shell.facts.touches.length;
      if (node.commands.length === 1) return walkChildren(shell, node, stdin);
      return node.commands.reduce((input, command) => walkForked(shell, command, input), stdin);
    case "Redirected":
      return withRedirects(shell, node.redirects, stdin, (input) =>
        walk(shell, node.command, input),
      );
    case "Subshell":
      return shell.nested(() => shell.subshell(() => walk(shell, node.body, stdin)));
    case "For":
    case "Select":
      return shell.nested(() => walkLoop(shell, node, stdin));
    case "Function":
      shell.functions.set(node.name.value, node.body);
      // A later tool call can use it, so the body counts even if this one does not.
      callFunction(shell, node.name.value, [UNKNOWN], "");
      return "";
    case "While":
      checkEndless(shell, node);
      return shell.nested(() => walkChildren(shell, node, narrowIfTested(node, stdin)));
    case "BraceGroup":
    case "If":
    case "Case":
    case "ArithmeticFor":
      return shell.nested(() => walkChildren(shell, node, stdin));
    case "ArithmeticCommand":
      // To `sh`, `((rm -rf x))` is a command in two subshells.
      if (/^\({63}|^\(*[a-z]+ +(?:--?)?[a-z]/.test(node.body))
        shell.subshell(() => shell.script(`( ( ${node.body.replaceAll("((", "( ( ")} ) )`));
      return walkChildren(shell, node, stdin);
    case "Word":
      expandText(shell, node);
      return "";
    default:
      return walkChildren(shell, node, stdin);
  }
}

/** Follows a function's body. One that starts copies of itself beside itself is a fork bomb. */
export function callFunction(
  shell: ShellModel,
  name: string,
  args: readonly string[],
  stdin: string,
): string {
  const body = shell.functions.get(name);
  if (shell.active.has(name) && shell.forked && args.length === 0) shell.flag("fork-bomb");
  if (!body || shell.active.has(name)) return UNKNOWN;
  const callerArgs = shell.get("@");
  const wasForked = shell.forked;
  shell.active.add(name);
  shell.set("@", [...args]);
  shell.forked = false;
  const output = walk(shell, body, stdin);
  shell.forked = wasForked;
  shell.set("@", callerArgs ?? [UNKNOWN]);
  shell.active.delete(name);
  return output;
}

function walkChildren(shell: ShellModel, node: SyntaxNode, stdin: string): string {
  let output = "";
  forEachChild(node, (child) => {
    output += walk(shell, child, stdin);
  });
  return output;
}

function walkForked(shell: ShellModel, node: SyntaxNode, stdin: string): string {
  const was = shell.forked;
  shell.forked = true;
  const output = shell.subshell(() => walk(shell, node, stdin));
  shell.forked = was;
  return output;
}

function walkCommand(shell: ShellModel, node: Command, stdin: string): string {
  if (!shell.forked) shell.flowStart = shell.facts.touches.length;
  const words = node.name ? expandWord(shell, node.name) : [];
  for (const arg of node.args) {
    if (arg.type === "Assignment") words.push(assign(shell, arg));
    else for (const word of expandWord(shell, arg)) words.push(word);
  }
  const settings = node.prefix.filter((item) => item.type === "Assignment");
  const run = (input: string): string => {
    for (const setting of settings) assign(shell, setting);
    return words.length > 0 ? runCommand(shell, words, input) : "";
  };
  // `NAME=value command` sets the variable for that command alone, but `read` must keep what it
  // reads.
  const isForOneCommand = settings.length > 0 && words.length > 0 && words[0] !== "read";
  if (!isForOneCommand) return withRedirects(shell, node.redirects, stdin, run);
  return withRedirects(shell, node.redirects, stdin, (input) => shell.subshell(() => run(input)));
}

function assign(shell: ShellModel, { name, index, value, append }: Assignment): string {
  if (index) expandText(shell, index);
  const before = append ? (shell.get(name) ?? []) : [];
  if (value.type === "ArrayValue") {
    shell.set(name, [...before, ...value.elements.flatMap((word) => expandWord(shell, word))]);
    shell.spend(before.length);
    return name;
  }
  const text = (before[0] ?? "") + expandText(shell, value);
  if (name !== "IFS") shell.set(name, [text]);
  if (HOLDS_COMMAND.test(name)) shell.subshell(() => shell.script(text));
  shell.facts.assignments.push(`${name}=${displayValue(text.slice(0, 200))}`);
  return `${name}=${text}`;
}

function walkLoop(shell: ShellModel, node: For | Select, stdin: string): string {
  const words = node.wordlist?.flatMap((word) => expandWord(shell, word)) ?? shell.get("@") ?? [];
  // One number stands for all, which keeps counting loops cheap.
  const values = new Set(words.map((word) => (/^\d+$/.test(word) ? UNKNOWN : word)));
  let output = "";
  for (const value of values.size > 0 ? values : [UNKNOWN]) {
    shell.set(node.name.value, [narrowIfTested(node, value)]);
    output += walk(shell, node.body, stdin);
  }
  return output;
}

/**
 * Turns `*` into some unknown names if the loop tests each one, since it then does not act on all.
 */
function narrowIfTested({ body }: For | Select | While, names: string): string {
  const hasTest = body.commands.some(({ command }) => command.type !== "Command");
  if (!hasTest) return names;
  return names.replace(/(?<=^|\/)\*(?=\/?$)/gm, UNKNOWN);
}

/**
 * Flags an endless loop that never waits, and only starts background jobs or only adds to a file.
 */
function checkEndless(shell: ShellModel, { clause, body }: While): void {
  const isOneOf = (names: RegExp, statement?: Statement): boolean =>
    statement?.command.type === "Command" && names.test(statement.command.name?.value ?? "");
  const appends = ({ command }: Statement): boolean =>
    command.type === "Command" &&
    command.redirects.some((item) => "operator" in item && item.operator === ">>");
  if (!isOneOf(/^(?:true|:)$/, clause.commands[0]) || body.commands.length === 0) return;
  if (body.commands.every(({ background }) => background)) shell.flag("fork-bomb");
  if (body.commands.every((item) => appends(item) && isOneOf(/^(?:echo|printf|cat)$/, item)))
    shell.flag("fills-disk");
}
