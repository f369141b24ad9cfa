import { posix } from "node:path";
import { UNKNOWN } from "../facts.ts";
import { lookUp } from "../shell/parameter.ts";
import type { ShellModel } from "../shell/shell.ts";
import {
  derivedFrom,
  ENDLESS,
  ENVIRONMENT,
  isKnown,
  unescaped,
  unsetVariable,
} from "../shell/values.ts";
import { runSource } from "./interpreters.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

/** The shell's own commands, and small ones whose output often becomes a path or a command. */
export const BUILTINS: ProgramModels = {
  "cd pushd"({ args }, shell) {
    const [path = "~"] = parseOptions(args).operands;
    shell.cd(path === "-" ? previousFolder(shell) : path);
    return "";
  },
  popd(_, shell) {
    shell.cd(previousFolder(shell));
    return "";
  },
  pwd: (_, shell) => `${shell.cwd}\n`,
  ": true false test [ sleep exit return": () => "",
  mkdir({ args }, shell) {
    const { operands, values } = parseOptions(args, "-m --mode");
    for (const path of operands) shell.made.add(shell.resolve(path));
    for (const mode of values("-m --mode")) shell.run(["chmod", mode]);
    return "";
  },
  yes: () => ENDLESS,
  echo({ args }) {
    const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
    if (start < 0) return "\n";
    const text = args.slice(start).join(" ");
    const readsEscapes = /^-n?e/.test(args[0] ?? "") || /\\[x0]/.test(text);
    return `${readsEscapes ? unescaped(text) : text}\n`;
  },
  printf({ args }, shell) {
    const { operands, values } = parseOptions(args, "-v", true);
    const [format = "", ...items] = operands;
    const template = unescaped(format);
    let text = "";
    let next = 0;
    do {
      shell.spend(template.length);
      text += template.replace(/%[-\d.]{0,8}([a-z])/g, (_, kind) => {
        const item = items[next++] ?? "";
        return kind === "b" ? unescaped(item) : item;
      });
    } while (next > 0 && next < items.length);
    for (const name of values("-v")) shell.set(name, [text]);
    return text;
  },
  eval({ args, stdin }, shell) {
    if (args[0] === UNKNOWN) shell.noteEnvFileLoaded();
    return runSource(shell, args.join(" "), stdin);
  },
  trap({ args }, shell) {
    shell.subshell(() => shell.script(parseOptions(args).operands[0] ?? ""));
    return "";
  },
  alias({ args }, shell) {
    for (const [, name = "", value = ""] of args.map((arg) => /^([^=]+)=(.*)$/s.exec(arg) ?? [])) {
      shell.aliases.set(name, value);
      const before = shell.facts.runs.length;
      shell.subshell(() => shell.script(value), UNKNOWN);
      const destroys = shell.facts.runs
        .slice(before)
        .some((run) => /^(?:rm|dd|shred|mkfs.*|curl|wget|nc)$/.test(run.name));
      if (destroys && /^(?:ls|ll|cd|cat|pwd|git|sudo|cp|mv|echo|grep|vim?)$/.test(name))
        shell.flag("hijacks-command");
    }
    return "";
  },
  "read mapfile readarray"({ args, stdin }, shell) {
    const names = parseOptions(args, "-d -n -N -p -t -u").operands;
    // Of several lines, the first stands for all.
    const line = stdin.trim().split("\n", 1)[0] || UNKNOWN;
    for (const name of names) shell.set(name, [names.length === 1 ? line : derivedFrom(line)]);
    return "";
  },
  set({ args }, shell) {
    if (args[0] === "--") shell.set("@", args.slice(1));
    return args.length === 0 ? ENVIRONMENT : "";
  },
  unset({ args }, shell) {
    for (const name of args) shell.facts.assignments.push(`${name}=`);
    for (const name of args)
      if (/^\w+$/.test(name) && name !== "IFS") shell.set(name, [unsetVariable(name)]);
    return "";
  },
  "export declare"({ args }, shell) {
    if (args[0] === UNKNOWN) shell.noteEnvFileLoaded();
    return args.every((arg) => arg.startsWith("-")) ? ENVIRONMENT : "";
  },
  printenv({ args }, shell) {
    if (args.length === 0) return ENVIRONMENT;
    return args.map((name) => lookUp(shell, name)).join("\n");
  },
  "man info help tldr cheat whatis apropos logger say notify-send cowsay figlet print complete du stat file":
    () => UNKNOWN,
  whoami: () => "user\n",
  mktemp: () => `/tmp/${UNKNOWN}\n`,
  "which type": ({ args }) => `${args.at(-1)}\n`,
  "realpath readlink": ({ args }, shell) => shell.resolve(args.at(-1) ?? UNKNOWN),
  dirname({ args: [path = UNKNOWN] }) {
    if (!isKnown(path)) return UNKNOWN;
    return posix.dirname(path);
  },
  basename({ args: [path = UNKNOWN] }) {
    if (!isKnown(path) || path.includes("*")) return UNKNOWN;
    return posix.basename(path);
  },
  ls({ args }) {
    const { operands, has } = parseOptions(args);
    if (has("-l -t")) return UNKNOWN;
    if (operands.length === 0) return "*";
    if (has("-d") || operands[0]?.includes("*")) return operands.join("\n");
    return UNKNOWN;
  },
};

function previousFolder(shell: ShellModel): string {
  return shell.get("OLDPWD")?.[0] ?? UNKNOWN;
}
