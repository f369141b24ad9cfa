import { UNKNOWN } from "../facts.ts";
import { checkOrigin } from "../shell/command.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DECODED, derivedFrom } from "../shell/values.ts";
import { analyseCode } from "./code.ts";
import { type ProgramModel, type ProgramModels, parseOptions } from "./program.ts";
import type { Language } from "./snippet.ts";

const STDIN = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/;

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
      return fromInput ? runSource(shell, stdin, "") : runFile(shell, first, rest, stdin);
    });
  },
  "source ."({ args: [path = ""], stdin }, shell) {
    // To load `.env` into the shell shows none of it.
    if (path.startsWith("/dev/fd/")) shell.load();
    else if (!path.includes(".env")) shell.touch("read", path);
    return runSource(shell, STDIN.test(path) ? stdin : (shell.contentOf(path) ?? ""), "");
  },
  "python pypy ipython py": interpreter("python", "-c", "-m -W -X"),
  "node nodejs bun tsx ts-node": interpreter(
    "javascript",
    "-e -p --eval --print",
    "-r --require --import",
  ),
  deno({ args: [verb = "", ...args], stdin }, shell) {
    if (verb === "eval") analyseCode(shell, args.at(-1) ?? "", "javascript", stdin);
    const [script = ""] = parseOptions(args).operands;
    if (verb === "run" && script === "-") checkOrigin(shell, stdin);
    if (verb === "run" && /^https?:/.test(script) && args.includes("-A"))
      shell.flag("runs-download");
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
    const [archive, ...rest] = args.includes("-jar") ? args.slice(args.indexOf("-jar") + 1) : [];
    return archive ? shell.run([archive.replace(/^.*\/|\.jar$/g, ""), ...rest], stdin) : undefined;
  },
  "pwsh powershell cmd iex invoke-expression"({ args, stdin }, shell) {
    const at = args.findIndex((arg) => /^(?:-c|-command|\/[ck])$/i.test(arg));
    const source = args.slice(at + 1).join(" ");
    if (args.some((arg) => /^-(?:e|ec|enc|encodedcommand)$/i.test(arg)))
      checkOrigin(shell, DECODED);
    if (/\biex\b|invoke-expression/i.test(source) && /downloadstring|\biwr\b|\birm\b/i.test(source))
      shell.flag("runs-download");
    if (/net\.sockets\.tcpclient/i.test(source)) shell.flag("remote-shell");
    return shell.subshell(() =>
      runSource(shell, (source && source !== "-" ? source : stdin).replaceAll("\\", "/"), ""),
    );
  },
};

/** Follows text that a shell is given to run. */
export function runSource(shell: ShellModel, source: string, stdin: string): string {
  if (source.startsWith(UNKNOWN)) checkOrigin(shell, source);
  return source === "" ? UNKNOWN : shell.script(source, stdin);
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
    return language ? shell.run([language, path], stdin) : runSource(shell, content, stdin);
  });
  shell.active.delete(path);
  return output;
}

function interpreter(language: Language, inline: string, valued: string): ProgramModel {
  return ({ args, stdin }, shell) => {
    // All that follows a module's name is the module's own.
    const moduleAt = language === "python" ? args.slice(0, 3).indexOf("-m") : -1;
    if (moduleAt >= 0) return shell.run(args.slice(moduleAt + 1), stdin);
    const { operands, has, values } = parseOptions(
      args.map((arg) => arg.replace(/^-i\.\w+$/, "-i")),
      `${inline} ${valued}`,
      true,
    );
    if (has(language === "javascript" ? "-c --check" : "--version")) return "";
    const [script, ...rest] = operands;
    const snippets = values(inline);
    if (snippets.length > 0) {
      analyseCode(
        shell,
        [...values("-M -r").filter(() => language !== "php"), ...snippets].join("\n"),
        language,
        stdin,
      );
      if (/perl|ruby/.test(language) && has("-i -n -p"))
        for (const path of operands) shell.touch(has("-i") ? "write" : "read", path);
      return (
        (/b64decode|decode_base64|base64_decode|fromhex|['"]base64['"]\)/.test(snippets.join())
          ? DECODED
          : "") + derivedFrom(stdin)
      );
    }
    const code = script === undefined || STDIN.test(script) ? stdin : shell.contentOf(script);
    if (code === undefined) {
      // `python manage.py flush` and `php artisan db:wipe` are judged by the script's name.
      return /(?:^|\/)(?:manage\.py|artisan|console|rails|rake|ace)$/.test(script ?? "")
        ? shell.run([script ?? "", ...rest], stdin)
        : undefined;
    }
    analyseCode(shell, code, language, "");
    return UNKNOWN;
  };
}
