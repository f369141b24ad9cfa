import type { ParsedScript, Word, WordPart } from "unbash";
import { UNKNOWN } from "../facts.ts";
import { expandParameter, lookUp } from "./parameter.ts";
import { walkScript } from "./script.ts";
import type { ShellModel } from "./shell.ts";
import { walk } from "./walk.ts";

/**
 * These stand in a word, until it is split, for the end of a field and for the syntax of a brace
 * form.
 */
const BREAK = "\0";
const OPEN = "\x01";
const COMMA = "\x02";
const CLOSE = "\x03";

/** The arguments that a word becomes. Globs are left as they are. */
export function expandWord(shell: ShellModel, word: Word): string[] {
  shell.spend(word.end - word.pos);
  const { parts } = word;
  if (!parts) return [word.value];
  const text = parts.map((part) => expandField(shell, part)).join("");
  const hasBraces = parts.some(({ type }) => type === "BraceExpansion");
  const forms = hasBraces ? expandBraces(shell, text) : [text];
  const fields = forms.flatMap((form) => form.split(BREAK)).filter((field) => field !== "");
  // A quoted word stays an argument even when it is empty.
  if (fields.length === 0 && parts.some(({ type }) => type.endsWith("Quoted"))) return [""];
  return fields;
}

/** Expands a word where it is not split, as in an assignment. */
export function expandText(shell: ShellModel, word: Word): string {
  shell.spend(1);
  if (!word.parts) return word.value;
  return expandParts(shell, word.parts);
}

export function expandParts(shell: ShellModel, parts: readonly WordPart[]): string {
  return parts.map((part) => expandPart(shell, part).join(" ")).join("");
}

function expandField(shell: ShellModel, part: WordPart): string {
  if (part.type === "DoubleQuoted")
    return part.parts.map((child) => expandPart(shell, child).join(BREAK)).join("");
  if (part.type === "BraceExpansion") {
    if (!part.parts) return markBraces(part.text);
    const inner = part.parts.map((child) => {
      if (child.type === "Literal") return markBraces(child.value);
      return expandField(shell, child);
    });
    return `${OPEN}${inner.join("")}${CLOSE}`;
  }
  const text = expandPart(shell, part).join(" ");
  if (!part.type.endsWith("Expansion")) return text;
  return text.replace(/\s+/g, BREAK);
}

/** Expands one part of a word. More than one value comes only from an array. */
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
      if (!part.operation) return expandParameter(shell, part);
      return shell.nested(() => expandParameter(shell, part));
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

function markBraces(text: string): string {
  return text.replaceAll("{", OPEN).replaceAll(",", COMMA).replaceAll("}", CLOSE);
}

/** The words that a text with marked braces becomes. The innermost pair is expanded first. */
function expandBraces(shell: ShellModel, text: string): string[] {
  shell.spend(text.length + 1);
  const close = text.indexOf(CLOSE);
  if (close < 0) return [text];
  const open = text.lastIndexOf(OPEN, close);
  if (open < 0) return [text];
  const inner = text.slice(open + 1, close);
  const items = inner.includes(COMMA) ? inner.split(COMMA) : [firstOfRange(inner)];
  const before = text.slice(0, open);
  const after = text.slice(close + 1);
  return [...new Set(items.flatMap((item) => expandBraces(shell, before + item + after)))];
}

/** One member stands for a whole range, since no rule tells `sda` from `sdb`. */
function firstOfRange(text: string): string {
  const first = /^(-?\w+)\.\.-?\w+/.exec(text)?.[1];
  if (first === undefined) return `{${text}}`;
  if (/\d/.test(text)) return UNKNOWN;
  return first;
}
