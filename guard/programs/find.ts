import { shellQuote } from "../../common/text.ts";
import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { argsBefore, type ProgramModels, parseOptions } from "./program.ts";

const NAME_TEST = /^-i?(?:name|path|wholename)$/;
const OTHER_TEST =
  /^-(?:i?regex|i?lname|[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|no(?:user|group)|inum|links|samefile|xtype|executable)$/;

/**
 * Programs that pick files, and those that run a command on each. A selection of files is written
 * `folder/…/name`. Week-old files are in `…old`, and empty ones in `…empty`.
 */
export const FINDERS: ProgramModels = {
  "find gfind bfs"({ args }, shell) {
    const start = args.findIndex((arg) => !/^-(?:[HLPEXdsx]|O\d)$/.test(arg));
    const end = args.findIndex((arg, index) => index >= start && /^[-(!]/.test(arg));
    const roots = argsBefore(args, end).slice(start);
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
      argsBefore(args, at),
      "-e -t -E -d --extension --type --exclude",
    );
    const [pattern = "", root = "."] = operands;
    const picksAll = /^\.?\*?$/.test(pattern) && !has("-e --extension");
    const path = `${root}/${picksAll ? "*" : UNKNOWN}`;
    if (at < 0) return path;
    const command = args.slice(at + 1);
    if (!command.includes("{}")) command.push("{}");
    return runOnEach(shell, command, "{}", [path]);
  },
  "xargs gxargs"({ args, stdin }, shell) {
    const valued = "-I -J -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file";
    const { operands, has, values } = parseOptions(args, valued, true);
    const [file] = values("-a --arg-file");
    const text = (file ? shell.read(file) : stdin).trim() || UNKNOWN;
    const command = operands.length > 0 ? operands : ["echo"];
    if (has("-I -J -i --replace"))
      return runOnEach(shell, command, values("-I -J --replace")[0] || "{}", text.split("\n"));
    const separator = has("-0 --null") ? /[\n\0]/ : /\s+/;
    return shell.run([...command, ...text.split(separator)]);
  },
  parallel({ args, stdin }, shell) {
    const { operands } = parseOptions(args, "-j -n -N -P -S -I --jobs --colsep", true);
    const at = operands.indexOf(":::");
    const command = argsBefore(operands, at).join(" ");
    const items = at < 0 ? (stdin.trim() || UNKNOWN).split("\n") : operands.slice(at + 1);
    function fill(item: string): string {
      if (command.includes("{}")) return command.replaceAll("{}", () => shellQuote(item));
      if (command === "") return ` ${item}`;
      return `${command} ${shellQuote(item)}`;
    }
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

/** What the expression of a `find` command selects, and what it does with that. */
interface Expression {
  /** Paths below each root. */
  picks: string[];
  commands: string[][];
  deletes: boolean;
}

/** Reads the expression of a `find` command. Tests that come after `-delete` do not narrow it. */
function readExpression(words: readonly string[]): Expression {
  const names: string[] = [];
  const commands: string[][] = [];
  let isNarrowed = false;
  let deletes = false;
  let folder = UNKNOWN;
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    const value = words[index + 1] ?? "";
    const isNegated = /^(?:!|-not)$/.test(words[index - 1] ?? "");
    if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      const command = readCommand(words, index + 1);
      index += command.length + 1;
      // An earlier command, such as `grep -q`, is a test too.
      if (/^(?:grep|test|\[|cmp)$/.test(command[0] ?? "")) isNarrowed = true;
      commands.push(command);
      continue;
    }
    if (word === "-delete") deletes = true;
    // `-delete` removes only empty folders.
    if (word === "-type" && value === "d" && words.at(-1) === "-delete") isNarrowed = true;
    if (deletes) continue;
    if (NAME_TEST.test(word) && !/^(?:\*|\*\.\*)$/.test(value)) {
      // Sparing a few names still takes nearly everything.
      if (isNegated || /^-prune,-or?$/.test(words.slice(index + 2, index + 4).join())) continue;
      names.push(word.endsWith("name") || value.includes(".git/") ? value : UNKNOWN);
    } else if (word === "-empty" && !isNegated) {
      isNarrowed = true;
      folder = `${UNKNOWN}/${UNKNOWN}empty`;
    } else if (picksOldFiles(word, value)) {
      isNarrowed = true;
      folder = `${UNKNOWN}/${UNKNOWN}old`;
    } else if (isOtherTest(word, value)) {
      isNarrowed = true;
    }
  }
  if (names.length === 0 && !isNarrowed) return { picks: ["*"], commands, deletes };
  if (names.length === 0) names.push(UNKNOWN);
  return { picks: names.map((name) => `${folder}/${name}`), commands, deletes };
}

/** The words of an `-exec` action, up to its `;` or `+`. */
function readCommand(words: readonly string[], start: number): string[] {
  let end = start;
  while (end < words.length && words[end] !== ";" && words[end] !== "+") end++;
  return words.slice(start, end);
}

function picksOldFiles(test: string, days: string): boolean {
  return /^-[acm]time$/.test(test) && days.startsWith("+") && Number(days) >= 7;
}

function isOtherTest(test: string, value: string): boolean {
  if (test === "-type") return !/^[fd]$/.test(value);
  return OTHER_TEST.test(test);
}
