import { UNKNOWN } from "../facts.ts";
import { checkOrigin } from "../shell/command.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

const PID_OF = `${UNKNOWN}pid:`;

/** Programs that end or schedule processes. */
export const PROCESSES: ProgramModels = {
  kill({ args }, shell) {
    const signalWords = /^-[sn]$/.test(args[0] ?? "")
      ? 2
      : args.length > 1 && args[0]?.startsWith("-")
        ? 1
        : 0;
    const harmless = /^-(?:0|l|HUP|SIGHUP|USR[12])$/.test(args[0] ?? "") && !args.includes("-1");
    if (!harmless && args.slice(signalWords).some((pid) => /^(?:-1|1|\*)$/.test(pid)))
      shell.flag("kills-broadly");
    // `kill $(pgrep sshd)` is `pkill sshd`.
    const names = args.flatMap((arg) => (arg.startsWith(PID_OF) ? [arg.slice(PID_OF.length)] : []));
    if (!harmless)
      for (const name of names) shell.run(["pkill", ...args.slice(0, signalWords), name]);
    return "";
  },
  "pkill killall"({ args }, shell) {
    const { operands, has } = parseOptions(
      args.filter((arg) => !/^-[A-Z]{3,}/.test(arg)),
      "-u -U --user --signal",
    );
    if (operands.length === 0 ? has("-u -U --user") : operands[0] === "")
      shell.flag("kills-broadly");
  },
  // `*` stands for every process.
  ps: ({ args }) => (args.some((arg) => /^-[eA]|^-?au?x/.test(arg)) ? "*" : UNKNOWN),
  "pgrep pidof"({ args }) {
    const [pattern = UNKNOWN] = parseOptions(args, "-u -U -P -g").operands;
    return /^\.?\*?$/.test(pattern) ? "*" : /^[\w-]+$/.test(pattern) ? PID_OF + pattern : UNKNOWN;
  },
  crontab({ args, stdin }, shell) {
    const { operands, has } = parseOptions(args, "-u");
    if (has("-l -r -e")) return UNKNOWN;
    const table = operands[0] && operands[0] !== "-" ? shell.read(operands[0]) : stdin;
    checkOrigin(shell, table);
    if (operands[0] === "/dev/null" || (stdin !== "" && stdin.trim() === ""))
      shell.run(["crontab", "-r"]);
    shell.schedule(table.replaceAll(UNKNOWN, "\n"));
    return "";
  },
};
