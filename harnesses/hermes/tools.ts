import type { Action } from "../../guard/types.ts";
import { describeMcpTool } from "../shared/claude-dialect.ts";
import { field, textField } from "../shared/fields.ts";
import { describePatch } from "../shared/patch.ts";
import { describeTools, fetches, reads, runs, writes } from "../shared/vocabulary.ts";

/** Hermes's tools, which have the same names in hooks and on the wire. */
export const tools = describeTools(
  {
    terminal: runs("command", "workdir"),
    // Types into a background process, which may be a shell.
    process: (input) => (textField(input, "data") ? runs("data")(input) : []),
    read_file: reads("path"),
    search_files: reads("path"),
    write_file: writes(["path"], ["content"]),
    patch: (input) =>
      textField(input, "mode") === "patch"
        ? patched(input)
        : writes(["path"], ["new_string"])(input),
    browser_navigate: fetches("url"),
    web_extract: (input) =>
      [field(input, "urls") ?? []].flat().map((url) => ({ kind: "fetch", url: String(url) })),
  },
  describeMcpTool,
);

/**
 * Hermes reads the headers of OpenAI's format with any spacing, and has one of its own for a move.
 */
function patched(input: unknown): Action[] {
  const lines = (textField(input, "patch") ?? "").split("\n").map((line) => {
    const [header = "", verb] = /^\*\*\*\s*(Add|Update|Delete|Move)\s+File:/.exec(line) ?? [];
    const path = line.slice(header.length).trim();
    if (verb !== "Move") return verb ? `*** ${verb} File: ${path}` : line;
    return `*** Update File: ${path.replace("->", "\n*** Move to: ")}`;
  });
  return describePatch(lines.join("\n"));
}
