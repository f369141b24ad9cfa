import { UNKNOWN } from "../facts.ts";
import { checkOrigin } from "../shell/command.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

/** Marks the output of `pgrep NAME`. The name follows it. */
const PID_OF = `${UNKNOWN}pid:`;

/** Programs that end or schedule processes. */
export const PROCESSES: ProgramModels = {
  kill({ args }, shell) {
    const signalWords = countSignalWords(args);
    const isHarmless = /^-(?:0|l|HUP|SIGHUP|USR[12])$/.test(args[0] ?? "") && !args.includes("-1");
    if (isHarmless) return "";
    if (args.slice(signalWords).some((pid) => /^(?:-1|1|\*)$/.test(pid)))
      shell.flag("kills-broadly");
    // `kill $(pgrep sshd)` is `pkill sshd`.
    for (const pid of args.filter((arg) => arg.startsWith(PID_OF))) {
      shell.run(["pkill", ...args.slice(0, signalWords), pid.slice(PID_OF.length)]);
    }
    return "";
  },
  "pkill killall"({ args }, shell) {
    const { operands, has } = parseOptions(
      args.filter((arg) => !/^-[A-Z]{3,}/.test(arg)),
      "-u -U --user --signal",
    );
    const takesWholeUser = operands.length === 0 && has("-u -U --user");
    if (takesWholeUser || operands[0] === "") shell.flag("kills-broadly");
  },
  // `*` stands for every process.
  ps: ({ args }) => (args.some((arg) => /^-[eA]|^-?au?x/.test(arg)) ? "*" : UNKNOWN),
  "pgrep pidof"({ args }) {
    const [pattern = UNKNOWN] = parseOptions(args, "-u -U -P -g").operands;
    if (/^\.?\*?$/.test(pattern)) return "*";
    if (/^[\w-]+$/.test(pattern)) return PID_OF + pattern;
    return UNKNOWN;
  },
  crontab({ args, stdin }, shell) {
    const { operands, has } = parseOptions(args, "-u");
    if (has("-l -r -e")) return UNKNOWN;
    const [file] = operands;
    const table = file && file !== "-" ? shell.read(file) : stdin;
    checkOrigin(shell, table);
    const isBlankInput = stdin !== "" && stdin.trim() === "";
    if (file === "/dev/null" || isBlankInput) shell.run(["crontab", "-r"]);
    shell.schedule(table.replaceAll(UNKNOWN, "\n"));
    return "";
  },
};

/** How many of `kill`'s first arguments name the signal. */
function countSignalWords(args: readonly string[]): number {
  const [first = ""] = args;
  if (/^-[sn]$/.test(first)) return 2;
  if (args.length > 1 && first.startsWith("-")) return 1;
  return 0;
}
