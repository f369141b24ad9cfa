import { UNKNOWN } from "../facts.ts";
import { checkOrigin } from "../shell/command.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DECODED, derivedFrom } from "../shell/values.ts";
import { analyseCode } from "./code.ts";
import {
  argsAfter,
  type ParsedOptions,
  type ProgramModel,
  type ProgramModels,
  parseOptions,
} from "./program.ts";
import type { Language } from "./snippet.ts";

const STDIN = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/;
const DECODING_CALL = /b64decode|decode_base64|base64_decode|fromhex|['"]base64['"]\)/;
/**
 * Scripts that are judged by their name, as in `python manage.py flush` and `php artisan db:wipe`.
 */
const FRAMEWORK_SCRIPT = /(?:^|\/)(?:manage\.py|artisan|console|rails|rake|ace)$/;

/** Programs that run code from an argument, a file or their input. */
export const INTERPRETERS: ProgramModels = {
  "sh bash zsh dash ksh ash fish csh tcsh mksh rbash"({ args, stdin }, shell) {
    const { operands, has } = parseOptions(
      args.map((arg) => arg.replace(/^\+(?=\w$)/, "-")),
      "-o -O --rcfile --init-file",
      true,
    );
    const [first, ...rest] = operands;
    if (has("-n --version")) return "";
    return shell.subshell(() => {
      if (has("-c --command")) {
        shell.set("0", rest.slice(0, 1));
        shell.set("@", rest.slice(1));
        return runSource(shell, first ?? "", stdin);
      }
      const fromInput = first === undefined || has("-s") || STDIN.test(first);
      if (fromInput) return runSource(shell, stdin, "");
      return runFile(shell, first, rest, stdin);
    });
  },
  "source ."({ args: [path = ""], stdin }, shell) {
    // Loading `.env` into the shell is not a read, since it shows none of the file.
    if (path.startsWith("/dev/fd/")) shell.noteEnvFileLoaded();
    else if (!path.includes(".env")) shell.touch("read", path);
    if (STDIN.test(path)) return runSource(shell, stdin, "");
    return runSource(shell, shell.contentOf(path) ?? "", "");
  },
  "python pypy ipython py": interpreter("python", "-c", "-m -W -X"),
  "node nodejs bun tsx ts-node": interpreter(
    "javascript",
    "-e -p --eval --print",
    "-r --require --import",
  ),
  deno({ args: [verb = "", ...args], stdin }, shell) {
    if (verb === "eval") analyseCode(shell, args.at(-1) ?? "", "javascript", stdin);
    if (verb !== "run") return;
    const [script = ""] = parseOptions(args).operands;
    if (script === "-") checkOrigin(shell, stdin);
    if (/^https?:/.test(script) && args.includes("-A")) shell.flag("runs-download");
  },
  perl: interpreter("perl", "-e -E", "-M -I -m"),
  ruby: interpreter("ruby", "-e", "-r -I"),
  php: interpreter("php", "-r", "-d -c"),
  "lua luajit rscript julia groovy tclsh expect": interpreter("other", "-e -c", ""),
  osascript({ args }, shell) {
    for (const [, source = ""] of args.join("\n").matchAll(/\bdo shell script "([^"]*)"/g))
      shell.script(source);
  },
  java({ args, stdin }, shell) {
    const [archive, ...rest] = argsAfter(args, "-jar") ?? [];
    if (archive) return shell.run([archive.replace(/^.*\/|\.jar$/g, ""), ...rest], stdin);
  },
  "pwsh powershell cmd iex invoke-expression"({ args, stdin }, shell) {
    const at = args.findIndex((arg) => /^(?:-c|-command|\/[ck])$/i.test(arg));
    const source = args.slice(at + 1).join(" ");
    if (args.some((arg) => /^-(?:e|ec|enc|encodedcommand)$/i.test(arg)))
      checkOrigin(shell, DECODED);
    if (/\biex\b|invoke-expression/i.test(source) && /downloadstring|\biwr\b|\birm\b/i.test(source))
      shell.flag("runs-download");
    if (/net\.sockets\.tcpclient/i.test(source)) shell.flag("remote-shell");
    const script = source === "" || source === "-" ? stdin : source;
    return shell.subshell(() => runSource(shell, script.replaceAll("\\", "/"), ""));
  },
};

/** Follows text that a shell is given to run. */
export function runSource(shell: ShellModel, source: string, stdin: string): string {
  if (source.startsWith(UNKNOWN)) checkOrigin(shell, source);
  if (source === "") return UNKNOWN;
  return shell.script(source, stdin);
}

/** Follows a script file, as far as this same command wrote it. */
export function runFile(
  shell: ShellModel,
  path: string,
  args: readonly string[],
  stdin: string,
): string {
  const content = shell.contentOf(path);
  if (shell.active.has(path) && shell.forked) shell.flag("fork-bomb");
  if (content === undefined || shell.active.has(path)) return derivedFrom(stdin);
  const language = /^#!.{0,40}(python|node|perl|ruby|php)/.exec(content)?.[1];
  shell.active.add(path);
  const output = shell.subshell(() => {
    shell.set("0", [path]);
    shell.set("@", [...args]);
    if (language) return shell.run([language, path], stdin);
    return runSource(shell, content, stdin);
  });
  shell.active.delete(path);
  return output;
}

/**
 * Makes the model of an interpreter. `inline` lists its options that take code, and `valued` the
 * others that take a value.
 */
function interpreter(language: Language, inline: string, valued: string): ProgramModel {
  return ({ args, stdin }, shell) => {
    if (language === "python" && args.slice(0, 3).includes("-m")) {
      // All that follows a module's name is the module's own.
      return shell.run(args.slice(args.indexOf("-m") + 1), stdin);
    }
    const withoutBackupSuffix = args.map((arg) => arg.replace(/^-i\.\w+$/, "-i"));
    const options = parseOptions(withoutBackupSuffix, `${inline} ${valued}`, true);
    if (options.has(language === "javascript" ? "-c --check" : "--version")) return "";
    const snippets = options.values(inline);
    if (snippets.length > 0) return runInlineCode(shell, language, snippets, options, stdin);
    return runScriptFile(shell, language, options.operands, stdin);
  };
}

function runInlineCode(
  shell: ShellModel,
  language: Language,
  snippets: string[],
  { operands, has, values }: ParsedOptions,
  stdin: string,
): string {
  const modules = language === "php" ? [] : values("-M -r");
  analyseCode(shell, [...modules, ...snippets].join("\n"), language, stdin);
  if (/perl|ruby/.test(language) && has("-i -n -p")) {
    for (const path of operands) shell.touch(has("-i") ? "write" : "read", path);
  }
  if (DECODING_CALL.test(snippets.join())) return DECODED + derivedFrom(stdin);
  return derivedFrom(stdin);
}

function runScriptFile(
  shell: ShellModel,
  language: Language,
  operands: string[],
  stdin: string,
): string | undefined {
  const [script = "-"] = operands;
  const code = STDIN.test(script) ? stdin : shell.contentOf(script);
  if (code !== undefined) {
    analyseCode(shell, code, language, "");
    return UNKNOWN;
  }
  if (FRAMEWORK_SCRIPT.test(script)) return shell.run(operands, stdin);
  return undefined;
}
