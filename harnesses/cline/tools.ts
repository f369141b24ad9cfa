import { debugLog } from "../../common/debug.ts";
import { shellQuote } from "../../common/text.ts";
import { field, textField } from "../shared/fields.ts";
import { describeMcpByPattern, describeTools, patches, writes } from "../shared/vocabulary.ts";

const debug = debugLog("harness");

/** Cline's tools on the wire. An MCP tool is `<server>__<tool>`. */
export const tools = describeTools(
  {
    run_commands: (input) =>
      itemsOf(input, ["commands", "command", "cmd"]).map((command) => ({ kind: "shell", command })),
    read_files: (input) =>
      itemsOf(input, ["files", "file_paths", "paths", "path", "file_path", "filePath"]).map(
        (path) => ({
          kind: "read",
          path,
        }),
      ),
    fetch_web_content: (input) =>
      itemsOf(input, ["requests", "url"]).map((url) => ({ kind: "fetch", url })),
    editor: writes(["path"], ["new_text"]),
    apply_patch: patches("input"),
  },
  describeMcpByPattern(/^(.+?)__(.+)$/),
);

/**
 * Cline takes one item or a list, bare or under any of these names, and a list even as JSON text.
 * All are judged.
 */
function itemsOf(value: unknown, names: string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => itemsOf(item, names));
  if (typeof value === "string") return [value, ...itemsOf(decoded(value), names)];
  if (typeof value !== "object" || value === null) return [];
  const [program, given] = [textField(value, "command"), field(value, "args")];
  const args = typeof given === "string" ? decoded(given) : given;
  const items = names.flatMap((name) => itemsOf(field(value, name), names));
  if (program === undefined || !Array.isArray(args)) return items;
  const argv = [program, ...args].map((word) => shellQuote(typeof word === "string" ? word : ""));
  return [argv.join(" "), ...items];
}

function decoded(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    // The parser's own error would quote the argument, which may hold a secret.
    debug("an argument of a Cline tool is not JSON, and is judged as plain text");
    return undefined;
  }
}
