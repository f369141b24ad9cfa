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
  "cat pv": ({ args, stdin }, shell) => readInput(shell, parseOptions(args).operands, stdin),
  "head tail uniq": ({ args, stdin }, shell) =>
    keptLines(readInput(shell, parseOptions(args, "-n -c").operands, stdin)),
  sort({ args, stdin }, shell) {
    const { operands, values } = parseOptions(args, "-k -t -o");
    shell.touch("overwrite", values("-o")[0] ?? "");
    return keptLines(readInput(shell, operands, stdin));
  },
  "tac nl less more most bat batcat view strings od hexdump hd paste join fold fmt pr column expand comm diff sdiff colordiff iconv split pbcopy xclip get-content gc code":
    ({ args, stdin }, shell) => derivedFrom(readInput(shell, parseOptions(args).operands, stdin)),
  "vi vim nvim ex ed nano emacs"({ args }, shell) {
    const { operands, values } = parseOptions(args, "-c --cmd");
    for (const command of values("-c --cmd"))
      if (/^:?!/.test(command)) shell.script(command.replace(/^:?!/, ""));
    readInput(shell, operands, "");
    for (const path of operands) shell.touch("write", path);
  },
  "grep egrep fgrep zgrep rg ag ack"({ name, args, stdin }, shell) {
    const isGrep = name.endsWith("grep");
    const { operands, has } = parseOptions(
      args,
      isGrep ? GREP_OPTIONS : `${GREP_OPTIONS} ${RIPGREP_OPTIONS}`,
    );
    const pattern = has("-e -f --regexp --file --files") ? "" : (operands.shift() ?? "");
    const isRecursive = has("-r -R") || !isGrep;
    const seeksSecrets = SECRET_WORD.test(pattern) && !has("-l -g -t --include");
    const isHomeOrRoot = (path: string): boolean => /^(?:root|home)$/.test(shell.locate(path).zone);
    // Searching a whole home for secrets counts as reading credentials.
    if (isRecursive && seeksSecrets && operands.some(isHomeOrRoot)) shell.touch("read", "~/.aws");
    // These print names or counts, and nothing that the files hold.
    if (has("-l -L -q -c --files --files-with-matches --quiet --count"))
      return countOnly(shell, operands);
    if (has("-o") && /^\^(?:\[[^^\]=]+\]|\[\^=\]|\\w)[*+]=?$/.test(pattern))
      return namesOnly(shell, operands);
    return derivedFrom(readInput(shell, operands, stdin));
  },
  wc: ({ args }, shell) => countOnly(shell, parseOptions(args).operands),
  cut({ args, stdin }, shell) {
    const { operands, values } = parseOptions(args, "-d -f -c -b");
    const keepsNames = values("-d").join() === "=" && values("-f").join() === "1";
    if (keepsNames) return namesOnly(shell, operands);
    return derivedFrom(readInput(shell, operands, stdin));
  },
  "jq yq"({ args, stdin }, shell) {
    const pairs = /^--(?:arg|argjson|slurpfile|rawfile)$/;
    const rest = args.filter(
      (_, index) => !pairs.test(args[index - 1] ?? "") && !pairs.test(args[index - 2] ?? ""),
    );
    const { operands } = parseOptions(rest, "-o -p -I --indent");
    const paths = operands.slice(/^(?:e|ea|eval|eval-all)$/.test(operands[0] ?? "") ? 2 : 1);
    return derivedFrom(readInput(shell, paths, stdin));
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
      if (hidesValues) return namesOnly(shell, paths);
      return substituted(script, readInput(shell, paths, stdin));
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
    if (stdin === "*" && /^\s*\{ ?print/.test(program)) return stdin;
    return derivedFrom(readInput(shell, operands, stdin));
  },
  rev: ({ args, stdin }, shell) => scrambled(readInput(shell, args, stdin)),
  tr({ args, stdin }) {
    if (args[0]?.startsWith("-")) return keptLines(stdin);
    return scrambled(stdin);
  },
  "base64 base32 basenc xxd gzip bzip2 xz zstd gpg age"({ name, args, stdin }, shell) {
    const { operands, has } = parseOptions(args);
    const data = has("--import --dearmor --verify --show-keys")
      ? stdin
      : readInput(shell, operands, stdin);
    if (/zip|xz/.test(name) && !has("-c -k -d -t -l"))
      for (const path of operands) shell.touch("move", path);
    const decodes = has("-d -D -r --decode --decompress --decrypt") || args.includes("-revert");
    if (decodes) return DECODED + derivedFrom(data);
    return derivedFrom(data);
  },
  "gunzip zcat bzcat bunzip2 xzcat unxz zstdcat uudecode": ({ args, stdin }, shell) =>
    DECODED + derivedFrom(readInput(shell, parseOptions(args).operands, stdin)),
};

/** Notes a read of each file, and gives what they hold, or else what is piped in. */
function readInput(shell: ShellModel, paths: readonly string[], stdin: string): string {
  if (paths.length === 0) return stdin || UNKNOWN;
  const contents = paths.map((path) => {
    if (path === "-") return stdin;
    if (path.endsWith("/environ")) return shell.read(path) + ENVIRONMENT;
    return shell.read(path);
  });
  return contents.join("") || UNKNOWN;
}

/**
 * Follows a filter that keeps only the names of `NAME=value` lines, and so shows no secret of a
 * `.env` file.
 */
function namesOnly(shell: ShellModel, paths: readonly string[]): string {
  readInput(shell, paths, "");
  shell.noteEnvFileLoaded();
  return UNKNOWN;
}

/** Follows a program that only counts, and so shows no secret of what is piped in. */
function countOnly(shell: ShellModel, paths: readonly string[]): string {
  return paths.length === 0 ? namesOnly(shell, []) : UNKNOWN;
}

/** The output of a program that scrambles text. Known text becomes as suspect as decoded text. */
function scrambled(text: string): string {
  return isKnown(keptLines(text)) ? DECODED : derivedFrom(text);
}

/**
 * The output of a filter that keeps some lines. All the lines of plain text stand for those that it
 * keeps.
 */
function keptLines(text: string): string {
  if (text === "" || text.includes("*") || !isKnown(text)) return derivedFrom(text);
  return text;
}

/**
 * Plain text after a `sed` script that only swaps one word for another. Any other result is not
 * known.
 */
function substituted(script: string, text: string): string {
  const [, from, to = "", everywhere] = /^s\/(\w+)\/([\w -]{0,20})\/(g?)$/.exec(script) ?? [];
  if (!from) return derivedFrom(text);
  if (everywhere) return keptLines(text).replaceAll(from, to);
  return keptLines(text).replace(from, to);
}
