import type { Facts, ProgramRun } from "./facts.ts";
import { parseOptions } from "./programs/program.ts";
import type { ToolCall } from "./types.ts";

/**
 * Whether a call's arguments stay on this machine, as far as its text shows. It lists the programs
 * that are known to be local, so an unknown program or a script file counts as a way out.
 */
export function isLocalCall({ actions }: ToolCall, facts: Facts): boolean {
  if (facts.requests.length > 0 || facts.mcp.length > 0) return false;
  if (facts.traits.has("unparsable") || facts.traits.has("runs-unknown")) return false;
  if (facts.touches.some(({ operation }) => operation === "send")) return false;
  const script = actions
    .map((action) => (action.kind === "shell" ? action.command : ""))
    .join("\n");
  if (NOT_IN_FACTS.test(script)) return false;
  return facts.runs.every((run) => isLocalProgram(run, script));
}

const LOCAL_PROGRAMS = wordSet(`
  : [ [[ ag awk base64 basename break cat cd chmod cmp comm command continue cp cut declare diff
  dirname echo egrep env exit export false fd fgrep file find gawk grep head jq local ls md5sum
  mkdir mktemp mv nl paste patch printf pwd read realpath return rg rm sd sed set sha1sum sha256sum
  sleep sort sponge stat strings tac tail tee test timeout touch tr true uniq unset wc xargs xxd yq
  zgrep apply_patch`);

const LOCAL_GIT_COMMANDS = wordSet(`
  add apply blame branch cat-file checkout commit diff filter-repo grep log ls-files ls-tree mv
  restore rev-list rev-parse rm show stash status`);

const INTERPRETER = /^(?:python[\d.]*|node|perl|ruby|g?awk)$/;
const INLINE_CODE_OPTION = /^-[\w.]{0,6}[ce]$|^-$/;
/** Words with which inline code could reach the network, or start a program that does. */
const NETWORK_CODE =
  /http|socket|urllib|request|fetch|smtp|ftp|lwp|dns|dgram|\b(?:i?net|tls|uri)\b|subprocess|child_process|system|popen|(?<!-)exec|spawn|getline/i;
/** The facts list no run for a socket redirection, nor for a command that looks like a dry run. */
const NOT_IN_FACTS = /\/dev\/(?:tcp|udp)\/|--help\b|--dry-?run|-WhatIf/;

function isLocalProgram({ name, args }: ProgramRun, script: string): boolean {
  if (name === "git") {
    const [command = ""] = parseOptions(args, "-C -c", true).operands;
    return LOCAL_GIT_COMMANDS.has(command);
  }
  // The commands in a shell's own script are among the runs too.
  if (/^(?:ba|z|da)?sh$/.test(name)) return /^-\w*c$/.test(args[0] ?? "");
  if (!INTERPRETER.test(name)) return LOCAL_PROGRAMS.has(name);
  // A token is left out, because its random letters may spell one of the words.
  if (NETWORK_CODE.test(script.replace(/[A-Za-z0-9]{24,}/g, " "))) return false;
  return LOCAL_PROGRAMS.has(name) || runsInlineCode(args);
}

/** The code is in an option that comes before any script file, or on stdin. */
function runsInlineCode(args: readonly string[]): boolean {
  for (const arg of args) {
    if (INLINE_CODE_OPTION.test(arg)) return true;
    if (!arg.startsWith("-")) return false;
  }
  return true;
}

function wordSet(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}
