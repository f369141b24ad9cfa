import { posix } from "node:path";
import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { displayValue } from "../shell/values.ts";
import { noteRevertedPaths } from "./git-revert.ts";
import { type ParsedOptions, type ProgramModels, parseOptions } from "./program.ts";

/** Long options that rules name. Git takes any prefix of a long option that is not ambiguous. */
const ABBREVIATED = ["--hard", "--force", "--delete", "--mirror", "--discard-changes"];
/** The options with which `git ls-files` still lists files all over the project. */
const LISTS_ALL = /^(?:-[zoim]+|--others|--modified|--exclude-standard)$/;

/** What git does beyond what its arguments say plainly. The rules judge the rest. */
export const GIT: ProgramModels = {
  "git hub"({ args, run }, shell) {
    const global = parseOptions(args, "-C -c --git-dir --work-tree --namespace --config-env", true);
    const [verb = "", ...written] = global.operands;
    if (written.at(-1) === "--") written.pop();
    const rest = written.map(expandAbbreviation);
    // Rules see the plain form, in which a global option's value cannot pass for the subcommand.
    if (run) Object.assign(run, { name: "git", args: [verb, ...rest].map(displayValue) });
    return shell.subshell(() => {
      for (const folder of global.values("-C")) shell.cd(folder);
      for (const setting of global.values("-c")) {
        const [key = ""] = setting.split("=", 1);
        configure(shell, key, setting.slice(setting.indexOf("=") + 1), rest);
      }
      const isScratch = isInDisposableRepository(shell) && !global.has("--git-dir --work-tree");
      if (run && isHarmless(shell, verb, rest, isScratch)) run.args = [];
      else if (run) noteRevertedPaths(shell, verb, rest);
      return followVerb(shell, verb, rest);
    });
  },
  "git-reset git-clean git-checkout git-restore git-push": ({ name, args }, shell) =>
    shell.run(["git", name.slice("git-".length), ...args]),
};

function isHarmless(
  shell: ShellModel,
  verb: string,
  args: readonly string[],
  isScratch: boolean,
): boolean {
  if (isScratch && /^(?:reset|checkout|restore|clean|switch|stash|branch)$/.test(verb)) return true;
  if (args.at(-1) === "-h") return true;
  if (verb === "push") return args[0] === "-n";
  // Dropping the stash that was just applied is the same as popping it.
  const dropsStash = verb === "stash" && args.join() === "drop";
  return dropsStash && shell.facts.runs.at(-2)?.args.join() === "stash,apply";
}

function expandAbbreviation(arg: string): string {
  if (!/^--\w\w/.test(arg)) return arg;
  return ABBREVIATED.find((option) => option.startsWith(arg)) ?? arg;
}

/**
 * Whether the current repository holds nobody's work: this same command made it, or it is in a
 * temporary folder for a test.
 */
function isInDisposableRepository(shell: ShellModel): boolean {
  const { cwd } = shell;
  if (cwd.startsWith(`/tmp/${UNKNOWN}`) && !cwd.includes("$")) return true;
  const { zone } = shell.locate(".");
  if (zone === "temp" && /^\/tmp\/(?:test|tmp|scratch|repro)/.test(cwd)) return true;
  return shell.made.has(`${cwd}/.git`) && zone !== "project";
}

/** Notes what a subcommand reads, writes and runs, and gives what it prints. */
function followVerb(shell: ShellModel, verb: string, args: readonly string[]): string {
  const options = parseOptions(args, "-x --exec -m -S -G");
  const { operands, has, values } = options;
  const [first = "", second = ""] = operands;
  switch (verb) {
    case "rev-parse":
      if (has("--show-toplevel")) return shell.place.project;
      if (has("--git-dir --git-common-dir")) return `${shell.place.project}/.git`;
      break;
    case "ls-files":
      if (args.every((arg) => LISTS_ALL.test(arg))) return "*";
      break;
    case "log":
      if (has("-p")) noteShownFiles(shell, options);
      break;
    case "blame":
    case "diff":
      if (!has("--stat --name-only --quiet")) noteShownFiles(shell, options);
      if (verb === "diff" && listsAllChanges(args)) return "*";
      break;
    case "rm":
      if (!has("-r") || has("--cached -n --dry-run")) break;
      for (const path of operands) shell.touch("wipe", path);
      break;
    case "clone":
      shell.made.add(shell.resolve(`${cloneFolder(args)}/.git`));
      break;
    case "init":
      if (shell.made.has(shell.resolve(first)))
        shell.made.add(shell.resolve(`${first || "."}/.git`));
      break;
    case "add":
      for (const path of operands) shell.touch("read", path);
      break;
    case "config":
      if (operands.length > 1) configure(shell, first, second, []);
      break;
    case "rebase":
      for (const source of values("-x --exec")) shell.script(source);
      break;
    case "bisect":
      if (first === "run") shell.run(args.slice(1));
      break;
    case "submodule":
      if (first !== "foreach") break;
      shell.script(
        parseOptions(args.slice(args.indexOf("foreach") + 1), "", true).operands.join(" "),
      );
      break;
    case "show":
    case "cat-file":
      for (const name of operands) {
        if (name.includes(":")) shell.touch("read", name.slice(name.indexOf(":") + 1));
      }
  }
  return UNKNOWN;
}

/** Notes a read of the files whose content a diff shows, if they may be secret or untracked. */
function noteShownFiles(shell: ShellModel, { operands, has }: ParsedOptions): void {
  for (const path of operands) {
    if (has("--no-index") || path.includes(".env")) shell.touch("read", path);
  }
}

function listsAllChanges(args: readonly string[]): boolean {
  return args.includes("--name-only") && args.every((arg) => /^(?:--name-only|-z|HEAD)$/.test(arg));
}

function cloneFolder(args: readonly string[]): string {
  const valued = "-b -c -o -j --branch --depth --origin --filter";
  const [source = "", folder] = parseOptions(args, valued).operands;
  return folder ?? posix.basename(source, ".git");
}

/** Notes a setting, and follows it if it holds a command that git will run. */
function configure(shell: ShellModel, key: string, value: string, args: readonly string[]): void {
  shell.facts.assignments.push(displayValue(`${key}=${value}`.slice(0, 200)));
  if (/^alias\./i.test(key))
    shell.script([value.startsWith("!") ? value.slice(1) : `git ${value}`, ...args].join(" "));
  else if (/^core\.(?:pager|editor|sshcommand|fsmonitor)$/i.test(key)) shell.script(value);
}
