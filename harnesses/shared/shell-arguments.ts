import { posix } from "node:path";
import type { Action } from "../../guard/types.ts";
import { field, textField } from "./fields.ts";

/** The names that agents give the command and the folder among a shell tool's arguments. */
export const COMMAND_FIELDS = ["command", "cmd", "commands", "CommandLine"];
const FOLDER_FIELDS = [
  "workdir",
  "cwd",
  "Cwd",
  "dir_path",
  "directory",
  "working_dir",
  "working_directory",
];

/** The argument that holds the command, if these are the arguments of a plain shell call. */
export function commandFieldOf(input: unknown, actions: readonly Action[]): string | undefined {
  if (actions.length === 0 || actions.some(({ kind }) => kind !== "shell")) return undefined;
  const fields = COMMAND_FIELDS.filter((name) => field(input, name) !== undefined);
  return fields.length === 1 ? fields[0] : undefined;
}

/** A plain shell call's arguments with another command in them. `undefined` for any other call. */
export function withCommand(
  input: unknown,
  actions: readonly Action[],
  command: string,
): object | undefined {
  const name = commandFieldOf(input, actions);
  if (!name) return undefined;
  const others = input as object;
  if (!Array.isArray(field(input, name))) return { ...others, [name]: command };
  // A list holds either whole commands, or the words of one.
  return { ...others, [name]: name === "commands" ? [command] : ["sh", "-c", command] };
}

/** The folder in which a call runs. On the wire, it is one of the shell tool's arguments. */
export function workingFolderOf(input: unknown, actions: readonly Action[], cwd: string): string {
  const name = commandFieldOf(input, actions);
  if (!name) return cwd;
  const command = field(input, name);
  // A harness that adds to the command has already put the folder there.
  const asWritten = actions.every(
    (action) => action.kind === "shell" && action.command === command,
  );
  if (typeof command === "string" && !asWritten) return cwd;
  const folder = FOLDER_FIELDS.map((folderField) => textField(input, folderField)).find(Boolean);
  return posix.resolve(cwd, folder ?? ".");
}
