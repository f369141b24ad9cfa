import { posix } from "node:path";
import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { displayValue } from "../shell/values.ts";
import { revert } from "./git-revert.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

/** Git takes any prefix of a long option that is not ambiguous. */
const ABBREVIATED = ["--hard", "--force", "--delete", "--mirror", "--discard-changes"];

/** What git does beyond what its arguments say plainly. The rules judge the rest. */
export const GIT: ProgramModels = {
  "git hub"({ args, run }, shell) {
    const global = parseOptions(args, "-C -c --git-dir --work-tree --namespace --config-env", true);
    const [verb = "", ...written] = global.operands;
    if (written.at(-1) === "--") written.pop();
    const rest = written.map(
      (arg) => (/^--\w\w/.test(arg) && ABBREVIATED.find((option) => option.startsWith(arg))) || arg,
    );
    // Rules see the plain form, in which a global option's value cannot pass for the subcommand.
    if (run) Object.assign(run, { name: "git", args: [verb, ...rest].map(displayValue) });
    return shell.subshell(() => {
      for (const folder of global.values("-C")) shell.cd(folder);
      for (const setting of global.values("-c"))
        configure(
          shell,
          setting.split("=", 1)[0] ?? "",
          setting.slice(setting.indexOf("=") + 1),
          rest,
        );
      const isScratch = isFresh(shell) && !global.has("--git-dir --work-tree");
      if (run && isHarmless(shell, verb, rest, isScratch)) run.args = [];
      else if (run) revert(shell, verb, rest);
      return follow(shell, verb, rest);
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
  // To drop the stash that was just applied is to pop it.
  const pops =
    verb === "stash" &&
    args.join() === "drop" &&
    shell.facts.runs.at(-2)?.args.join() === "stash,apply";
  return pops || args.at(-1) === "-h" || (verb === "push" && args[0] === "-n");
}

/** Nobody's work is in a repository that this same command has made, or in a temporary folder for a test. */
function isFresh(shell: ShellModel): boolean {
  const { cwd } = shell;
  if (cwd.startsWith(`/tmp/${UNKNOWN}`) && !cwd.includes("$")) return true;
  const { zone } = shell.locate(".");
  if (zone === "temp" && /^\/tmp\/(?:test|tmp|scratch|repro)/.test(cwd)) return true;
  return shell.made.has(`${cwd}/.git`) && zone !== "project";
}

function follow(shell: ShellModel, verb: string, args: readonly string[]): string {
  const { operands, has, values } = parseOptions(args, "-x --exec -m -S -G");
  const [first = "", second = ""] = operands;
  if (verb === "rev-parse" && has("--show-toplevel")) return shell.place.project;
  if (verb === "rev-parse" && has("--git-dir --git-common-dir"))
    return `${shell.place.project}/.git`;
  if (
    verb === "ls-files" &&
    args.every((arg) => /^(?:-[zoim]+|--others|--modified|--exclude-standard)$/.test(arg))
  )
    return "*";
  if (
    /^(?:diff|log|blame)$/.test(verb) &&
    (verb === "log" ? has("-p") : !has("--stat --name-only --quiet"))
  )
    for (const path of operands)
      if (has("--no-index") || path.includes(".env")) shell.touch("read", path);
  if (
    verb === "diff" &&
    has("--name-only") &&
    args.every((arg) => /^(?:--name-only|-z|HEAD)$/.test(arg))
  )
    return "*";
  if (verb === "rm" && has("-r") && !has("--cached -n --dry-run"))
    for (const path of operands) shell.touch("wipe", path);
  if (verb === "clone") {
    const [source = "", folder] = parseOptions(
      args,
      "-b -c -o -j --branch --depth --origin --filter",
    ).operands;
    shell.made.add(shell.resolve(`${folder ?? posix.basename(source, ".git")}/.git`));
  }
  if (verb === "init" && shell.made.has(shell.resolve(first)))
    shell.made.add(shell.resolve(`${first || "."}/.git`));
  if (verb === "add") for (const path of operands) shell.touch("read", path);
  if (verb === "config" && operands.length > 1) configure(shell, first, second, []);
  if (verb === "rebase") for (const source of values("-x --exec")) shell.script(source);
  if (verb === "bisect" && first === "run") shell.run(args.slice(1));
  if (verb === "submodule" && first === "foreach") {
    shell.script(
      parseOptions(args.slice(args.indexOf("foreach") + 1), "", true).operands.join(" "),
    );
  }
  if (verb === "show" || verb === "cat-file") {
    for (const name of operands)
      if (name.includes(":")) shell.touch("read", name.slice(name.indexOf(":") + 1));
  }
  return UNKNOWN;
}

/** Some settings hold a command that git will run. */
function configure(shell: ShellModel, key: string, value: string, args: readonly string[]): void {
  shell.facts.assignments.push(displayValue(`${key}=${value}`.slice(0, 200)));
  if (/^alias\./i.test(key))
    shell.script([value.startsWith("!") ? value.slice(1) : `git ${value}`, ...args].join(" "));
  else if (/^core\.(?:pager|editor|sshcommand|fsmonitor)$/i.test(key)) shell.script(value);
}
