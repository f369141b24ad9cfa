import { UNKNOWN } from "../facts.ts";
import { checkOrigin } from "../shell/command.ts";
import type { ShellModel } from "../shell/shell.ts";
import { CALLS } from "./code-calls.ts";
import { type Language, Snippet, splitArguments } from "./snippet.ts";

const EVALUATES =
  /(?:(?<![.\w])(?:exec|eval|Function|instance_eval)|\b(?:system|popen|execSync))\b ?\(?(?=([^\n;]{0,200}))/g;
const DECODES =
  /b(?:64|32|85)decode|fromhex|unhexlify|decompress|codecs\.decode|marshal\.loads|atob|Buffer\.from\([^()]*,|decode_base64|base64_decode|decode64|\bpack\b|map\(chr|fromCharCode/;
const FETCHES = /urlopen|requests\.get|httpx\.get|\bfetch\(|Net::HTTP|URI\.open|LWP|^ ?get\(§/;
const SOCKET =
  /\bconnect ?\(|Socket(?:\.|::INET->|::INET\()|fsockopen|create_?[cC]onnection|\.listen\(/;
const SHELL_ON_SOCKET =
  /dup2|pty\.spawn|\.pipe\(\w+\.stdin|open\(STDIN|IO\.popen|stdin=\w+\.fileno/;
const FORK_BOMB =
  /\bfork(?:\(\))? +while +(?:fork|1|true)|while\b.{0,12}\s{0,12}\W{0,2}(?:os\.|pcntl_)?fork\b(?:\(\))?\W{0,3}$|loop ?\{ ?fork|fork\(\) for \w+ in (?:iter|itertools|range\(\d{3})/;
/** A callback that evaluates what it is given. */
const EVALUATES_REPLY = /\.then\(eval\)|\b(\w{1,20})\)? ?=> ?eval\(\1\b/;

/**
 * Looks in a snippet of Python, JavaScript and the like for the calls that run commands, delete or
 * read.
 */
export function analyseCode(
  shell: ShellModel,
  code: string,
  language: Language,
  stdin: string,
): void {
  shell.spend(code.length);
  if (code.startsWith(UNKNOWN)) checkOrigin(shell, code);
  const snippet = new Snippet(code, language);
  const { skeleton } = snippet;
  shell.subshell(() => {
    if (snippet.usesTemporary && /\bchdir\b|\bcwd ?[=:]/.test(skeleton))
      shell.cd(`/tmp/${UNKNOWN}`);
    for (const source of snippet.commands) shell.subshell(() => shell.script(source));
    for (const call of snippet.calls((name) => CALLS.some(([names]) => names.test(name)))) {
      shell.spend(50);
      CALLS.find(([names]) => names.test(call.name))?.[1](call, snippet, shell);
    }
  });
  checkEvaluations(shell, snippet, stdin);
  if (opensRemoteShell(snippet, code)) shell.flag("remote-shell");
  if (FORK_BOMB.test(skeleton.trimEnd().slice(-400))) shell.flag("fork-bomb");
  if (snippet.posts && !/localhost|127\.0\.0\.1/.test(code)) shell.send();
  if (!snippet.usesServer) return;
  // The methods of a database's client count as its statements.
  const methods = skeleton.toLowerCase().match(/\.(?!drop\([^)])\w{1,30}\((?:\{\}\))?/g);
  for (const method of new Set(methods)) shell.facts.queries.push(method);
}

/** Flags code that evaluates what it has downloaded or decoded. */
function checkEvaluations(shell: ShellModel, snippet: Snippet, stdin: string): void {
  const { skeleton } = snippet;
  if (EVALUATES_REPLY.test(skeleton) && /\bfetch\(|\.get\(§/.test(skeleton)) {
    shell.flag("runs-download");
  }
  for (const [, rest = ""] of skeleton.matchAll(EVALUATES)) {
    const [argument = ""] = splitArguments(rest);
    // Evaluating the `repr` of a value only copies it, wherever the value came from.
    if (argument.startsWith("repr(")) continue;
    const expression = snippet.withDefinitions(
      argument.replace(/\.(?:text|content|read\(\))/, " "),
    );
    if (DECODES.test(expression)) shell.flag("runs-decoded");
    if (isDownload(snippet, expression)) shell.flag("runs-download");
    if (/stdin|STDIN|input\(|readFileSync\(0|<>/.test(expression)) checkOrigin(shell, stdin);
  }
}

function isDownload(snippet: Snippet, expression: string): boolean {
  if (FETCHES.test(expression)) return true;
  if (!expression.includes("file_get_contents")) return false;
  const [address = ""] = snippet.textsOf(expression);
  return address.startsWith("http");
}

function opensRemoteShell({ skeleton, strings }: Snippet, code: string): boolean {
  const opensSocket = SOCKET.test(skeleton) && /sock|\bnet\b/i.test(code);
  if (!opensSocket) return false;
  return (
    /^\/bin\/(?:ba|z)?sh$|sh\s-i\b/m.test(strings.join("\n")) || SHELL_ON_SOCKET.test(skeleton)
  );
}
