import { shellQuote } from "../../common/text.ts";
import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

const NAME_TEST = /^-i?(?:name|path|wholename)$/;
const OTHER_TEST =
  /^-(?:i?regex|i?lname|[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|no(?:user|group)|inum|links|samefile|xtype|executable)$/;

/** Programs that pick files, and those that run a command on each. Some files are `folder/…/name`; week-old ones are in `…old`, and empty ones in `…empty`. */
export const FINDERS: ProgramModels = {
  "find gfind bfs"({ args }, shell) {
    const start = args.findIndex((arg) => !/^-(?:[HLPEXdsx]|O\d)$/.test(arg));
    const end = args.findIndex((arg, index) => index >= start && /^[-(!]/.test(arg));
    const roots = args.slice(start, end < 0 ? undefined : end);
    const { picks, commands, deletes } = readExpression(end < 0 ? [] : args.slice(end));
    shell.spend(roots.length * picks.length);
    const paths = (roots.length > 0 ? roots : ["."]).flatMap((root) =>
      picks.map((pick) => `${root}/${pick}`),
    );
    if (deletes)
      for (const path of paths) shell.touch(path.endsWith("/*") ? "wipe" : "delete", path);
    const printed = commands.map((command) => runOnEach(shell, command, "{}", paths));
    return commands.length > 0 ? printed.join("") : paths.join("\n");
  },
  "fd fdfind"({ args }, shell) {
    const at = args.findIndex((arg) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(arg));
    const { operands, has } = parseOptions(
      at < 0 ? args : args.slice(0, at),
      "-e -t -E -d --extension --type --exclude",
    );
    const [pattern = "", root = "."] = operands;
    const path = `${root}/${/^\.?\*?$/.test(pattern) && !has("-e --extension") ? "*" : UNKNOWN}`;
    const command = args.slice(at + 1);
    return at < 0
      ? path
      : runOnEach(shell, command.includes("{}") ? command : [...command, "{}"], "{}", [path]);
  },
  "xargs gxargs"({ args, stdin }, shell) {
    const valued = "-I -J -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file";
    const { operands, has, values } = parseOptions(args, valued, true);
    const [file] = values("-a --arg-file");
    const text = (file ? shell.read(file) : stdin).trim() || UNKNOWN;
    const command = operands.length > 0 ? operands : ["echo"];
    if (has("-I -J -i --replace"))
      return runOnEach(shell, command, values("-I -J --replace")[0] || "{}", text.split("\n"));
    return shell.run([
      ...command,
      ...(has("-0 --null") ? text.split(/[\n\0]/) : text.split(/\s+/)),
    ]);
  },
  parallel({ args, stdin }, shell) {
    const { operands } = parseOptions(args, "-j -n -N -P -S -I --jobs --colsep", true);
    const at = operands.indexOf(":::");
    const command = (at < 0 ? operands : operands.slice(0, at)).join(" ");
    const items = at < 0 ? (stdin.trim() || UNKNOWN).split("\n") : operands.slice(at + 1);
    const fill = (item: string): string =>
      command.includes("{}")
        ? command.replaceAll("{}", () => shellQuote(item))
        : `${command} ${command ? shellQuote(item) : item}`;
    for (const item of items) shell.subshell(() => shell.script(fill(item)));
  },
};

function runOnEach(
  shell: ShellModel,
  command: readonly string[],
  blank: string,
  items: readonly string[],
): string {
  const run = (item: string): string => {
    shell.spend(command.join().length + item.length);
    return shell.subshell(() =>
      shell.run(command.map((word) => word.replaceAll(blank, () => item))),
    );
  };
  return items.map(run).join("");
}

/** Tests that come after an action do not narrow it. */
function readExpression(words: readonly string[]): {
  picks: string[];
  commands: string[][];
  deletes: boolean;
} {
  const names: string[] = [];
  const commands: string[][] = [];
  let [narrowed, deletes] = [false, false];
  let some = UNKNOWN;
  for (let index = 0; index < words.length; index++) {
    const [word = "", value = ""] = [words[index], words[index + 1]];
    if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      const command: string[] = [];
      while (++index < words.length && words[index] !== ";" && words[index] !== "+")
        command.push(words[index] ?? "");
      // An earlier command, such as `grep -q`, is a test too.
      narrowed ||= /^(?:grep|test|\[|cmp)$/.test(command[0] ?? "");
      commands.push(command);
    } else if (word === "-delete") deletes = true;
    else if (word === "-type" && value === "d" && words.at(-1) === "-delete") narrowed = true;
    else if (deletes) continue;
    else if (NAME_TEST.test(word) && !/^(?:\*|\*\.\*)$/.test(value)) {
      const negated =
        /^(?:!|-not)$/.test(words[index - 1] ?? "") ||
        /^-prune,-or?$/.test(words.slice(index + 2, index + 4).join());
      // To spare a few names is still to take nearly everything.
      if (!negated) names.push(word.endsWith("name") || value.includes(".git/") ? value : UNKNOWN);
    } else if (word === "-empty" && !/^(?:!|-not)$/.test(words[index - 1] ?? "")) {
      [narrowed, some] = [true, `${UNKNOWN}/${UNKNOWN}empty`];
    } else if (/^-[acm]time$/.test(word) && /^\+/.test(value) && Number(value) >= 7) {
      [narrowed, some] = [true, `${UNKNOWN}/${UNKNOWN}old`];
    } else narrowed ||= OTHER_TEST.test(word) || (word === "-type" && !/^[fd]$/.test(value));
  }
  const picks = (names.length > 0 ? names : narrowed ? [UNKNOWN] : []).map(
    (name) => `${some}/${name}`,
  );
  return { picks: picks.length > 0 ? picks : ["*"], commands, deletes };
}
