import type { Action } from "../../guard/types.ts";

/**
 * The files that a patch in OpenAI's `*** Begin Patch` format touches, each with the text that it
 * adds.
 */
export function describePatch(patch: string): Action[] {
  const files: { kind: "write"; path: string; content: string; deletes: boolean }[] = [];
  for (const line of patch.split("\n")) {
    const [, verb, path] =
      /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/s.exec(line.trim()) ?? [];
    const current = files.at(-1);
    if (path) {
      if (current && verb === "Move to") current.deletes = true;
      files.push({
        kind: "write",
        path: path.trim(),
        content: "",
        deletes: verb === "Delete File",
      });
    } else if (current && line.startsWith("+")) current.content += `${line.slice(1)}\n`;
  }
  return files;
}
