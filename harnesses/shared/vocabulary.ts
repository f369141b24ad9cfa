import { shellQuote } from "../../common/text.ts";
import type { Action } from "../../guard/types.ts";
import type { Tools } from "../types.ts";
import { field, textField } from "./fields.ts";
import { describePatch } from "./patch.ts";

/** What one tool does with these arguments. */
export type DescribeCall = (input: unknown) => Action[];

/**
 * An agent's tools, by name. `others` reads the names that are not listed, such as those of MCP
 * tools.
 */
export function describeTools(
  describers: Record<string, DescribeCall>,
  others: Tools["describe"],
): Tools {
  const known = new Map(Object.entries(describers));
  return {
    describe: (tool, input, servers) => known.get(tool)?.(input) ?? others(tool, input, servers),
  };
}

/**
 * Runs the command in this argument. Hooks report the project's folder even when an argument
 * names another, so a `cd` to that one is put before the command.
 */
export function runs(commandField: string, folderField?: string): DescribeCall {
  return (input) => {
    const folder = folderField && textField(input, folderField);
    const move = folder && folder !== "." ? `cd -- ${shellQuote(folder)}\n` : "";
    return [{ kind: "shell", command: move + (textField(input, commandField) ?? "") }];
  };
}

/**
 * Reads the file or folder that each of these arguments names; with none of them, the current
 * folder.
 */
export function reads(...pathFields: string[]): DescribeCall {
  return (input) => textsOf(input, pathFields, ".").map((path) => ({ kind: "read", path }));
}

/**
 * Each path is judged, under whichever of its names it is given. The content may be in a list of
 * `edits`.
 */
export function writes(pathFields: string[], contentFields: string[]): DescribeCall {
  return (input) => {
    const parts = [input, field(input, "edits")].flat();
    const content = parts
      .flatMap((part) => contentFields.flatMap((name) => textField(part, name) ?? []))
      .join("\n");
    return textsOf(input, pathFields, "").map((path) => ({ kind: "write", path, content }));
  };
}

/** The patch is in this argument, or is the whole input of a tool that takes free text. */
export function patches(patchField: string): DescribeCall {
  return (input) =>
    describePatch(typeof input === "string" ? input : (textField(input, patchField) ?? ""));
}

/** Fetches the URL in this argument. */
export function fetches(urlField: string): DescribeCall {
  return (input) => [{ kind: "fetch", url: textField(input, urlField) ?? "" }];
}

/** For MCP tools whose names match `pattern`, with the server and the tool as its two groups. */
export function describeMcpByPattern(pattern: RegExp): Tools["describe"] {
  return (name, _input, servers = []) => {
    const [, guess, rest] = pattern.exec(name) ?? [];
    if (!guess || !rest) return [];
    // An approved server's own name may hold the separator.
    const head = name.slice(0, -rest.length);
    const start = head.lastIndexOf(guess);
    const separator = head.slice(start + guess.length);
    const fitting = servers.filter((server) => name.startsWith(server + separator, start));
    const [server = guess] = fitting.sort((a, b) => b.length - a.length);
    return [{ kind: "mcp", server, tool: name.slice(start + server.length + separator.length) }];
  };
}

/** A tool that touches nothing, but whose name could pass for an MCP tool's. */
export const noActions: DescribeCall = () => [];

function textsOf(input: unknown, fields: string[], fallback: string): string[] {
  const texts = fields
    .flatMap((name) => field(input, name))
    .filter((value) => typeof value === "string");
  return texts.length > 0 ? texts : [fallback];
}
