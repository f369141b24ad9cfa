import { type ParsedScript, parse } from "unbash";
import { type ShellModel, tooDeep } from "./shell.ts";
import { walkStatements } from "./walk.ts";

/**
 * Parses and follows shell source. Source with a syntax error is judged in every reading that we
 * can give it.
 */
export function runScript(shell: ShellModel, source: string, stdin: string): string {
  shell.spend(source.length);
  if (source.split(")").some(opensTooManySubstitutions)) throw tooDeep();
  const script = parse(source.replaceAll("\r\n", "\n"));
  if (!script.errors) return walkScript(shell, script, stdin);
  checkDepth(script);
  // `<name>` from a manual is a blank to fill in, not two redirections.
  const filled = parse(source.replace(/<([\w./:@-]{1,60})>/g, "$1"));
  shell.flag("unparsable");
  const output = walkScript(shell, filled, stdin);
  // Follow the rest piece by piece. The parser stops at the error, but another shell may run what
  // follows it.
  if (!filled.errors) return output;
  const rest = source.slice(filled.errors[0]?.pos).replace(/['"]/g, "");
  for (const piece of rest.split(/[;\n(){}`]|&&|\|\|/)) {
    if (piece.trim() === "") continue;
    shell.spend(piece.length + 200);
    walkScript(shell, parse(piece), stdin);
  }
  return output;
}

export function walkScript(shell: ShellModel, script: ParsedScript, stdin: string): string {
  checkDepth(script);
  if (script.errors) shell.flag("unparsable");
  return walkStatements(shell, script.commands, stdin);
}

function checkDepth({ errors }: ParsedScript): void {
  if (errors?.some(({ message }) => message.includes("depth exceeded"))) throw tooDeep();
}

/** The parser would scan the rest of the text once for each `$(` that is still open. */
function opensTooManySubstitutions(text: string): boolean {
  return text.length > 512 && text.split("$(").length > 256;
}
