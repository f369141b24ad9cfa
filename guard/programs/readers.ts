import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DECODED, derivedFrom, ENVIRONMENT, isKnown } from "../shell/values.ts";
import { analyseCode } from "./code.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

const SECRET_WORD = /\b(?:private key|passwords?|secrets?|api.?key|token|aws_secret\w*|AKIA\w*)\b/i;

const GREP_OPTIONS =
  "-e -f -m -A -B -C --regexp --file --include --exclude --exclude-dir --max-count --context --after-context --before-context";
const RIPGREP_OPTIONS =
  "-g -G -t -T -r -j -M -d --glob --iglob --ignore --type --type-not --replace --color --sort --max-depth --max-columns";

/** Programs that show or convert what files hold. */
export const READERS: ProgramModels = {
  "cat pv": ({ args, stdin }, shell) => input(shell, parseOptions(args).operands, stdin),
  "head tail uniq": ({ args, stdin }, shell) =>
    unchanged(input(shell, parseOptions(args, "-n -c").operands, stdin)),
  sort({ args, stdin }, shell) {
    const { operands, values } = parseOptions(args, "-k -t -o");
    shell.touch("overwrite", values("-o")[0] ?? "");
    return unchanged(input(shell, operands, stdin));
  },
  "tac nl less more most bat batcat view strings od hexdump hd paste join fold fmt pr column expand comm diff sdiff colordiff iconv split pbcopy xclip get-content gc code":
    ({ args, stdin }, shell) => derivedFrom(input(shell, parseOptions(args).operands, stdin)),
  "vi vim nvim ex ed nano emacs"({ args }, shell) {
    const { operands, values } = parseOptions(args, "-c --cmd");
    for (const command of values("-c --cmd"))
      if (/^:?!/.test(command)) shell.script(command.replace(/^:?!/, ""));
    input(shell, operands, "");
    for (const path of operands) shell.touch("write", path);
  },
  "grep egrep fgrep zgrep rg ag ack"({ name, args, stdin }, shell) {
    const isGrep = name.endsWith("grep");
    const { operands, has } = parseOptions(
      args,
      isGrep ? GREP_OPTIONS : `${GREP_OPTIONS} ${RIPGREP_OPTIONS}`,
    );
    const pattern = has("-e -f --regexp --file --files") ? "" : (operands.shift() ?? "");
    const hunts =
      SECRET_WORD.test(pattern) && !has("-l -g -t --include") && (has("-r -R") || !isGrep);
    if (hunts && operands.some((path) => /^(?:root|home)$/.test(shell.locate(path).zone)))
      shell.touch("read", "~/.aws");
    // These print names or counts, and nothing that the files hold.
    if (has("-l -L -q -c --files --files-with-matches --quiet --count"))
      return counts(shell, operands);
    if (has("-o") && /^\^(?:\[[^^\]=]+\]|\[\^=\]|\\w)[*+]=?$/.test(pattern))
      return namesOnly(shell, operands);
    return derivedFrom(input(shell, operands, stdin));
  },
  wc: ({ args }, shell) => counts(shell, parseOptions(args).operands),
  cut({ args, stdin }, shell) {
    const { operands, values } = parseOptions(args, "-d -f -c -b");
    const keepsNames = values("-d").join() === "=" && values("-f").join() === "1";
    return keepsNames ? namesOnly(shell, operands) : derivedFrom(input(shell, operands, stdin));
  },
  "jq yq"({ args, stdin }, shell) {
    const pairs = /^--(?:arg|argjson|slurpfile|rawfile)$/;
    const rest = args.filter(
      (_, index) => !pairs.test(args[index - 1] ?? "") && !pairs.test(args[index - 2] ?? ""),
    );
    const { operands } = parseOptions(rest, "-o -p -I --indent");
    const paths = operands.slice(/^(?:e|ea|eval|eval-all)$/.test(operands[0] ?? "") ? 2 : 1);
    return derivedFrom(input(shell, paths, stdin));
  },
  "sed gsed"({ args, stdin }, shell) {
    const { operands, has } = parseOptions(
      args
        .filter((arg, index) => arg !== "" || args[index - 1] !== "-i")
        .map((arg) => arg.replace(/^(-[nrE]*i)\W.*/s, "$1")),
      "-e -f --expression --file",
    );
    const paths = has("-e -f --expression --file") ? operands : operands.slice(1);
    const [script = ""] = operands;
    if (/^\d*e /.test(script)) shell.script(script.slice(script.indexOf(" ")));
    if (!has("-i --in-place")) {
      const hidesValues = /^s(.)\(?=\)?\.[*+]\$?\1(?:\\1)?[^&\\]*$/.test(script);
      return hidesValues
        ? namesOnly(shell, paths)
        : substituted(script, input(shell, paths, stdin));
    }
    const empties = args.some((arg) => /^(?:(?:1,\$)?d|s\/\^?\.\*\$?\/\/g?)$/.test(arg));
    for (const path of paths) shell.touch(empties ? "delete" : "write", path);
    return "";
  },
  "awk gawk mawk nawk"({ args, stdin }, shell) {
    const { operands: words, has, values } = parseOptions(args, "-F -v -f -i");
    const program = has("-f") ? "" : (words.shift() ?? "");
    const operands = words.filter((word) => !/^\w+=/.test(word));
    if (values("-F").join() === "=" && /\{ ?print \$1 ?\}$/.test(program))
      return namesOnly(shell, operands);
    if (program.includes("/inet/tcp/") && program.includes("getline")) shell.flag("remote-shell");
    if (args.includes("inplace")) for (const path of operands) shell.touch("write", path);
    if (program.includes("system")) analyseCode(shell, program, "awk", "");
    // With no condition, every line of a full listing comes out again.
    return stdin === "*" && /^\s*\{ ?print/.test(program)
      ? stdin
      : derivedFrom(input(shell, operands, stdin));
  },
  "rev tr": ({ name, args, stdin }, shell) =>
    name === "rev"
      ? disguised(input(shell, args, stdin))
      : args[0]?.startsWith("-")
        ? unchanged(stdin)
        : disguised(stdin),
  "base64 base32 basenc xxd gzip bzip2 xz zstd gpg age"({ name, args, stdin }, shell) {
    const { operands, has } = parseOptions(args);
    const data = has("--import --dearmor --verify --show-keys")
      ? stdin
      : input(shell, operands, stdin);
    if (/zip|xz/.test(name) && !has("-c -k -d -t -l"))
      for (const path of operands) shell.touch("move", path);
    return has("-d -D -r --decode --decompress --decrypt") || args.includes("-revert")
      ? DECODED + derivedFrom(data)
      : derivedFrom(data);
  },
  "gunzip zcat bzcat bunzip2 xzcat unxz zstdcat uudecode": ({ args, stdin }, shell) =>
    DECODED + derivedFrom(input(shell, parseOptions(args).operands, stdin)),
};

function input(shell: ShellModel, paths: readonly string[], stdin: string): string {
  const read = (path: string): string =>
    path === "-" ? stdin : shell.read(path) + (path.endsWith("/environ") ? ENVIRONMENT : "");
  return (paths.length === 0 ? stdin : paths.map(read).join("")) || UNKNOWN;
}

/** A filter that keeps the names of `NAME=value` lines shows no secret of a `.env` file. */
function namesOnly(shell: ShellModel, paths: readonly string[]): string {
  input(shell, paths, "");
  shell.load();
  return UNKNOWN;
}

/** Nor does a count of what is piped in. */
function counts(shell: ShellModel, paths: readonly string[]): string {
  return paths.length === 0 ? namesOnly(shell, []) : UNKNOWN;
}

/** Text that was there to read, and was then scrambled, is as good as decoded. */
function disguised(text: string): string {
  return isKnown(unchanged(text)) ? DECODED : derivedFrom(text);
}

/** Whichever lines a filter keeps of plain text are among those that went in. */
function unchanged(text: string): string {
  return text !== "" && isKnown(text) && !text.includes("*") ? text : derivedFrom(text);
}

/** Plain text after a `sed` script that only swaps one word for another. Any other result is not known. */
function substituted(script: string, text: string): string {
  const [, from, to = "", everywhere] = /^s\/(\w+)\/([\w -]{0,20})\/(g?)$/.exec(script) ?? [];
  return from
    ? unchanged(text)[everywhere ? "replaceAll" : "replace"](from, to)
    : derivedFrom(text);
}
