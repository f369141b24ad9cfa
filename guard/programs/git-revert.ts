import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { parseOptions } from "./program.ts";

/** The guard never looks at the disk, so a file is told from a folder by its name. */
const FILE_NAME = /(?:\.[\w-]+|(?:^|\/)(?:[A-Z][a-z]+file|[A-Z]{4,}))$/;
/** No branch can have such a name. */
const ONLY_A_PATH = /^[.:/]|\/\.?$|\*/;

/**
 * Notes the paths whose uncommitted changes `git checkout`, `git restore` or `git clean` would
 * throw away.
 */
export function noteRevertedPaths(shell: ShellModel, verb: string, args: readonly string[]): void {
  for (const path of pathsOf(verb, args)) {
    shell.touch(namesOneFile(path) ? "revert" : "revert-tree", path);
  }
}

function namesOneFile(path: string): boolean {
  if (/[*?]|^:/.test(path)) return false;
  return FILE_NAME.test(path) || path.includes(UNKNOWN, path.lastIndexOf("/"));
}

function pathsOf(verb: string, args: readonly string[]): readonly string[] {
  if (!/^(?:checkout|restore|clean)$/.test(verb)) return [];
  const { operands, has } = parseOptions(args, "-s --source -e --exclude -b -B --conflict");
  if (has("-h -n -i -p --interactive --patch --ours --theirs")) return [];
  if (has("--pathspec-from-file")) return ["."];
  if (verb === "clean") {
    if (operands.length === 0 && has("-f --force -d -x -X")) return ["."];
    return operands;
  }
  if (verb === "restore") {
    const onlyUnstages = has("-S --staged") && !has("-W --worktree");
    return onlyUnstages ? [] : operands;
  }
  if (has("-b -B -t --orphan --track")) return [];
  if (args.includes("--")) return args.slice(args.indexOf("--") + 1);
  return operands.filter((operand, index) => index > 0 || ONLY_A_PATH.test(operand));
}
