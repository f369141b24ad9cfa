import type { Action } from "../../guard/types.ts";
import { describeMcpTool } from "./claude-dialect.ts";
import { field, textField } from "./fields.ts";
import { describePatch } from "./patch.ts";
import { runs } from "./vocabulary.ts";

const COMMAND = /^(command|cmd|commandline)$/;
const FOLDER = /^(cwd|workdir|workingdir|workingdirectory|dir|directory)$/;
const PATH = /^(target|absolute|search|directory|notebook)?(file|path|filepath|filename)s?$/;
const CONTENT =
  /^(contents?|filetext|codecontent|new(str|string|text|source)|replace|replacementcontent|diff)$/;
const CHANGES = /write|edit|create|replace|patch|append|insert|save|move|rename/i;
const DELETES = /delete|remove/i;

/**
 * What a tool does, judging by the usual names of arguments. It serves the tools that a harness
 * does not list, so that one which a later release adds or renames is still judged.
 */
export function describeByArgumentNames(name: string, input: unknown): Action[] {
  const mcp = describeMcpTool(name);
  if (mcp.length > 0) return mcp;
  const texts = (pattern: RegExp): string[] => textsIn(input, pattern);
  const [paths, contents, deletes] = [texts(PATH), texts(CONTENT), DELETES.test(name)];
  const changes = deletes || CHANGES.test(name) || contents.length > 0;
  const content = contents.join("\n");
  const [folder] = namesIn(input, FOLDER);
  const commands = namesIn(input, COMMAND).filter((key) => textField(input, key) !== undefined);
  return [
    ...commands.flatMap((key) => runs(key, folder)(input)),
    ...paths.map(
      (path): Action =>
        changes ? { kind: "write", path, content, deletes } : { kind: "read", path },
    ),
    ...texts(/^urls?$/).map((url): Action => ({ kind: "fetch", url })),
    ...(typeof input === "string" ? [input] : texts(/^(patch|patchtext|input)$/)).flatMap(
      describePatch,
    ),
  ];
}

/** The arguments whose names match, whatever their letter case and underscores. */
function namesIn(input: unknown, pattern: RegExp): string[] {
  const names = typeof input === "object" && input !== null ? Object.keys(input) : [];
  return names.filter((name) => pattern.test(name.toLowerCase().replaceAll("_", "")));
}

/** Their texts, and those of each edit or operation in a list. */
function textsIn(input: unknown, pattern: RegExp): string[] {
  const listed = Object.values(input ?? {}).flatMap((value) => (Array.isArray(value) ? value : []));
  return [input, ...listed]
    .flatMap((holder) => namesIn(holder, pattern).flatMap((name) => field(holder, name)))
    .filter((value) => typeof value === "string");
}
