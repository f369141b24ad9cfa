import { posix } from "node:path";
import type { Action } from "../../guard/types.ts";
import { asObject, asString } from "../json.ts";
import type { WireCall } from "../protocols/protocol.ts";

const COMMAND_FIELDS = ["command", "cmd", "commands", "CommandLine"];
const FOLDER_FIELDS = [
  "workdir",
  "cwd",
  "Cwd",
  "dir_path",
  "directory",
  "working_dir",
  "working_directory",
];

/** The argument that holds the command, if the call is a plain shell call. */
export function commandFieldOf(
  { input }: WireCall,
  actions: readonly Action[],
): string | undefined {
  if (actions.length === 0 || actions.some(({ kind }) => kind !== "shell")) return undefined;
  const fields = COMMAND_FIELDS.filter((name) => asObject(input)[name] !== undefined);
  return fields.length === 1 ? fields[0] : undefined;
}

/** The folder in which a call runs. On the wire, it is one of the shell tool's arguments. */
export function workingFolderOf(call: WireCall, actions: readonly Action[], cwd: string): string {
  const field = commandFieldOf(call, actions);
  if (!field) return cwd;
  const input = asObject(call.input);
  const command = input[field];
  // A harness that adds to the command has already put the folder there.
  const asWritten = actions.every(
    (action) => action.kind === "shell" && action.command === command,
  );
  if (typeof command === "string" && !asWritten) return cwd;
  const folder = FOLDER_FIELDS.map((name) => asString(input[name])).find(Boolean);
  return posix.resolve(cwd, folder ?? ".");
}
