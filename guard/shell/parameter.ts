import type { ParameterExpansionPart } from "unbash";
import { UNKNOWN } from "../facts.ts";
import { expandText } from "./expand.ts";
import type { ShellModel } from "./shell.ts";
import { derivedFrom, isKnown, unset } from "./values.ts";
import { walk } from "./walk.ts";

/** The value of `$name`. */
export function lookUp(shell: ShellModel, name: string): string[] {
  if (name === "@" || name === "*") return shell.get("@") ?? [UNKNOWN];
  if (/^[1-9]$/.test(name)) return [shell.get("@")?.[Number(name) - 1] ?? UNKNOWN];
  return [shell.get(name)?.[0] ?? (/^[A-Za-z_]/.test(name) ? unset(name) : UNKNOWN)];
}

/** The value of `${...}`. */
export function expandParameter(shell: ShellModel, part: ParameterExpansionPart): string[] {
  const { operation, prefix } = part;
  const name = prefix === "!" ? (shell.get(part.parameter)?.[0] ?? UNKNOWN) : part.parameter;
  const index = part.index && expandText(shell, part.index);
  const elements = shell.get(name) ?? [UNKNOWN];
  const values = !index
    ? lookUp(shell, name)
    : /^\d+$/.test(index)
      ? [elements[Number(index)] ?? ""]
      : elements;
  if (prefix === "#") return [UNKNOWN];
  if (!operation) return values;
  const value = values.join(" ");
  const isSet = value !== "" && value !== unset(name) && value !== UNKNOWN;
  switch (operation.type) {
    case "Default": {
      const operand = expandText(shell, operation.operand);
      if (operation.operator.endsWith("+")) return [isSet ? operand : ""];
      if (operation.operator.endsWith("?")) return isSet ? values : [UNKNOWN];
      if (!isSet && operation.operator.endsWith("=")) shell.set(name, [operand]);
      return isSet || operand === "" ? values : [operand];
    }
    case "Remove": {
      const pattern = expandText(shell, operation.operand);
      if (pattern === "/*" && operation.operator === "%" && isKnown(value))
        return [value.slice(0, value.lastIndexOf("/"))];
      if (/[*?[]/.test(pattern)) return [derivedFrom(value)];
      if (operation.operator.startsWith("#"))
        return [value.startsWith(pattern) ? value.slice(pattern.length) : value];
      return [pattern && value.endsWith(pattern) ? value.slice(0, -pattern.length) : value];
    }
    case "Replace": {
      const [pattern, replacement] = [
        expandText(shell, operation.pattern),
        expandText(shell, operation.replacement),
      ];
      if (!isKnown(value) || /[*?[]/.test(pattern + value) || pattern === "")
        return [derivedFrom(value)];
      shell.spend(value.length * replacement.length);
      return [
        value[operation.operator === "//" ? "replaceAll" : "replace"](pattern, () => replacement),
      ];
    }
    case "Slice": {
      const offset = Number(expandText(shell, operation.offset));
      const length = operation.length ? Number(expandText(shell, operation.length)) : value.length;
      return [
        isKnown(value) && length >= 0 && offset >= 0
          ? value.slice(offset, offset + length)
          : derivedFrom(value),
      ];
    }
    case "CaseModification":
      return [operation.operator.startsWith(",") ? value.toLowerCase() : value.toUpperCase()];
    default:
      walk(shell, operation, "");
      return [derivedFrom(value)];
  }
}
