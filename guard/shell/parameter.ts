import type { ParameterExpansionPart } from "unbash";
import { UNKNOWN } from "../facts.ts";
import { expandText } from "./expand.ts";
import type { ShellModel } from "./shell.ts";
import { derivedFrom, isKnown, unsetVariable } from "./values.ts";
import { walk } from "./walk.ts";

/** The value of `$name`. */
export function lookUp(shell: ShellModel, name: string): string[] {
  if (name === "@" || name === "*") return shell.get("@") ?? [UNKNOWN];
  if (/^[1-9]$/.test(name)) return [shell.get("@")?.[Number(name) - 1] ?? UNKNOWN];
  const value = shell.get(name)?.[0];
  if (value !== undefined) return [value];
  if (/^[A-Za-z_]/.test(name)) return [unsetVariable(name)];
  return [UNKNOWN];
}

/** The value of `${...}`. */
export function expandParameter(shell: ShellModel, part: ParameterExpansionPart): string[] {
  const { operation, prefix } = part;
  let name = part.parameter;
  if (prefix === "!") name = shell.get(name)?.[0] ?? UNKNOWN;
  const values = selectElements(shell, name, part.index && expandText(shell, part.index));
  if (prefix === "#") return [UNKNOWN];
  if (!operation) return values;
  const value = values.join(" ");
  switch (operation.type) {
    case "Default":
      return applyDefault(shell, name, values, operation);
    case "Remove":
      return [removeAffix(value, operation.operator, expandText(shell, operation.operand))];
    case "Replace":
      return [replaceText(shell, value, operation)];
    case "Slice":
      return [sliceText(shell, value, operation)];
    case "CaseModification":
      return [operation.operator.startsWith(",") ? value.toLowerCase() : value.toUpperCase()];
    default:
      walk(shell, operation, "");
      return [derivedFrom(value)];
  }
}

type Operation<Type> = Extract<ParameterExpansionPart["operation"], { type: Type }>;

function selectElements(shell: ShellModel, name: string, index: string | undefined): string[] {
  if (!index) return lookUp(shell, name);
  const elements = shell.get(name) ?? [UNKNOWN];
  if (/^\d+$/.test(index)) return [elements[Number(index)] ?? ""];
  return elements;
}

/** Follows `${name:-word}`, and its forms with `=`, `+` and `?`. */
function applyDefault(
  shell: ShellModel,
  name: string,
  values: string[],
  { operator, operand }: Operation<"Default">,
): string[] {
  const word = expandText(shell, operand);
  const isSet = !["", unsetVariable(name), UNKNOWN].includes(values.join(" "));
  if (operator.endsWith("+")) return [isSet ? word : ""];
  if (isSet) return values;
  if (operator.endsWith("?")) return [UNKNOWN];
  if (operator.endsWith("=")) shell.set(name, [word]);
  if (word === "") return values;
  return [word];
}

/** Follows `${name#prefix}` and `${name%suffix}`. */
function removeAffix(value: string, operator: string, pattern: string): string {
  const takesFolder = pattern === "/*" && operator === "%";
  if (takesFolder && isKnown(value)) return value.slice(0, value.lastIndexOf("/"));
  if (/[*?[]/.test(pattern)) return derivedFrom(value);
  if (operator.startsWith("#"))
    return value.startsWith(pattern) ? value.slice(pattern.length) : value;
  if (value.endsWith(pattern)) return value.slice(0, value.length - pattern.length);
  return value;
}

function replaceText(shell: ShellModel, value: string, operation: Operation<"Replace">): string {
  const pattern = expandText(shell, operation.pattern);
  const replacement = expandText(shell, operation.replacement);
  const isPlainText = isKnown(value) && !/[*?[]/.test(pattern + value);
  if (!isPlainText || pattern === "") return derivedFrom(value);
  shell.spend(value.length * replacement.length);
  if (operation.operator === "//") return value.replaceAll(pattern, () => replacement);
  return value.replace(pattern, () => replacement);
}

function sliceText(shell: ShellModel, value: string, operation: Operation<"Slice">): string {
  const offset = Number(expandText(shell, operation.offset));
  const length = operation.length ? Number(expandText(shell, operation.length)) : value.length;
  if (isKnown(value) && length >= 0 && offset >= 0) return value.slice(offset, offset + length);
  return derivedFrom(value);
}
