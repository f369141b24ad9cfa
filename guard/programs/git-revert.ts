import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { parseOptions } from "./program.ts";

/** The guard never looks at the disk, so a file is told from a folder by its name. */
const FILE_NAME = /(?:\.[\w-]+|(?:^|\/)(?:[A-Z][a-z]+file|[A-Z]{4,}))$/;
/** No branch can have such a name. */
const ONLY_A_PATH = /^[.:/]|\/\.?$|\*/;

/** Notes the paths whose uncommitted changes `git checkout`, `git restore` or `git clean` would throw away. */
export function revert(shell: ShellModel, verb: string, args: readonly string[]): void {
  for (const path of pathsOf(verb, args)) {
    const isFile =
      !/[*?]|^:/.test(path) &&
      (FILE_NAME.test(path) || path.includes(UNKNOWN, path.lastIndexOf("/")));
    shell.touch(isFile ? "revert" : "revert-tree", path);
  }
}

function pathsOf(verb: string, args: readonly string[]): readonly string[] {
  if (!/^(?:checkout|restore|clean)$/.test(verb)) return [];
  const { operands, has } = parseOptions(args, "-s --source -e --exclude -b -B --conflict");
  if (has("-h -n -i -p --interactive --patch --ours --theirs")) return [];
  if (has("--pathspec-from-file")) return ["."];
  if (verb === "clean")
    return operands.length > 0 ? operands : has("-f --force -d -x -X") ? ["."] : [];
  if (verb === "restore") return has("-S --staged") && !has("-W --worktree") ? [] : operands;
  if (has("-b -B -t --orphan --track")) return [];
  if (args.includes("--")) return args.slice(args.indexOf("--") + 1);
  return operands.filter((operand, index) => index > 0 || ONLY_A_PATH.test(operand));
}
