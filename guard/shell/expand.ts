import type { ParsedScript, Word, WordPart } from "unbash";
import { UNKNOWN } from "../facts.ts";
import { expandBraces } from "./braces.ts";
import { expandParameter, lookUp } from "./parameter.ts";
import { walkScript } from "./script.ts";
import type { ShellModel } from "./shell.ts";
import { walk } from "./walk.ts";

/** Stand in a word, until it is split, for the end of a field and for the syntax of a brace form. */
const BREAK = "\0";
const BRACES: Readonly<Record<string, string>> = { "{": "\x01", ",": "\x02", "}": "\x03" };

/** The arguments that a word becomes. Globs are left as they are. */
export function expandWord(shell: ShellModel, word: Word): string[] {
  shell.spend(word.end - word.pos);
  const { parts } = word;
  if (!parts) return [word.value];
  const text = parts.map((part) => expandField(shell, part)).join("");
  const forms = parts.some(({ type }) => type === "BraceExpansion")
    ? expandBraces(shell, text)
    : [text];
  const fields = forms.flatMap((form) => form.split(BREAK)).filter((field) => field !== "");
  return fields.length === 0 && parts.some(({ type }) => type.endsWith("Quoted")) ? [""] : fields;
}

/** A word where it is not split, as in an assignment. */
export function expandText(shell: ShellModel, word: Word): string {
  shell.spend(1);
  return word.parts ? expandParts(shell, word.parts) : word.value;
}

export function expandParts(shell: ShellModel, parts: readonly WordPart[]): string {
  return parts.map((part) => expandPart(shell, part).join(" ")).join("");
}

function expandField(shell: ShellModel, part: WordPart): string {
  if (part.type === "DoubleQuoted")
    return part.parts.map((child) => expandPart(shell, child).join(BREAK)).join("");
  if (part.type === "BraceExpansion") {
    const mark = (text: string): string =>
      text.replace(/[{,}]/g, (character) => BRACES[character] ?? "");
    const inner = part.parts?.map((child) =>
      child.type === "Literal" ? mark(child.value) : expandField(shell, child),
    );
    return inner ? `${BRACES["{"]}${inner.join("")}${BRACES["}"]}` : mark(part.text);
  }
  const text = expandPart(shell, part).join(" ");
  return part.type.endsWith("Expansion") ? text.replace(/\s+/g, BREAK) : text;
}

/** More than one value comes only from an array. */
function expandPart(shell: ShellModel, part: WordPart): string[] {
  const values = valuesOf(shell, part);
  for (const value of values) shell.spend(value.length + 1);
  return values;
}

function valuesOf(shell: ShellModel, part: WordPart): string[] {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return [part.value];
    case "DoubleQuoted":
    case "LocaleString":
      return [expandParts(shell, part.parts)];
    case "SimpleExpansion":
      return lookUp(shell, part.text.slice(1));
    case "ParameterExpansion":
      return part.operation
        ? shell.nested(() => expandParameter(shell, part))
        : expandParameter(shell, part);
    case "CommandExpansion":
      return [substitute(shell, part.script).trimEnd()];
    case "ProcessSubstitution": {
      const path = `/dev/fd/${part.pos + 100}`;
      shell.write(path, substitute(shell, part.script, part.operator === ">" ? UNKNOWN : ""));
      return [path];
    }
    case "ExtendedGlob":
      if (part.parts) expandParts(shell, part.parts);
      return [part.operator === "!" ? "*" : UNKNOWN];
    case "BraceExpansion":
      return [part.parts ? `{${expandParts(shell, part.parts)}}` : part.text];
    default:
      walk(shell, part, "");
      return [UNKNOWN];
  }
}

function substitute(shell: ShellModel, script: ParsedScript | undefined, stdin = ""): string {
  const { flowStart } = shell;
  shell.spend(script ? script.end - script.pos : 0);
  const output = shell.nested(() =>
    script ? shell.subshell(() => walkScript(shell, script, stdin)) : UNKNOWN,
  );
  shell.flowStart = flowStart;
  // `$(<file)` prints nothing by itself, and yet is not empty.
  return output || UNKNOWN;
}
