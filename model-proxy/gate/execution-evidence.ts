import type { ResultSlot } from "../protocols/protocol.ts";

/** How sure it is that a call got as far as running, which is after its hook. */
export type ExecutionEvidence = "ran" | "likely" | "none";

/** A shell call, code mode's JavaScript, or another tool that is known to fire the hook. */
export type CallKind = "command" | "script" | "other";

const EXIT_STATUS = /\bexit(ed with)?[ _]code\\?"?:? ?\d/i;
const REFUSAL =
  /error|invalid|fail|denied|reject|declin|block|refus|abort|cancel|interrupt|skip|unknown|unsupported|missing|requir|must |not |n't |hook|plan mode/i;
const NESTED_CALL = /\btools\.(exec_command|shell_command|apply_patch|mcp__\w+)\s*\(/;
const STRINGS_AND_COMMENTS =
  /"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`(\\.|[^`\\])*`|\/\/.*|\/\*[\s\S]*?(\*\/|$)/g;
const BRANCH =
  /\b(if|for|while|switch|try|catch|exit|return|function|class|allSettled)\b|[?/]|=>|&&|\|\|/;
/** Longer scripts are read only this far, which bounds the cost of the patterns. */
const SCRIPT_LIMIT = 8192;

/**
 * What a result shows of whether its call ran. Agents answer invalid, refused and interrupted calls
 * themselves, with no hook.
 */
export function evidenceOfExecution(
  kind: CallKind,
  input: unknown,
  { text, failed }: ResultSlot,
): ExecutionEvidence {
  const head = text.slice(0, 200);
  if (kind === "script") {
    const evidence = evidenceInScript(bareCode(String(input)), text);
    if (head.startsWith("Script completed")) return evidence;
    // What a script does after it yields comes back through another tool.
    return head.startsWith("Script running") && evidence !== "none" ? "likely" : "none";
  }
  if (kind === "command" && (failed === false || hasExitStatus(text, head))) return "ran";
  return failed || REFUSAL.test(head) ? "none" : "likely";
}

/** Whether free text is a script that names a nested tool that fires the hook. */
export function namesHookedTool(script: string): boolean {
  return NESTED_CALL.test(bareCode(script));
}

/** Whether a result gives the exit status of the command, and not that of a hook. */
function hasExitStatus(text: string, head: string): boolean {
  const offset = text.search(EXIT_STATUS);
  if (offset < 0) return false;
  return !REFUSAL.test(head.slice(0, offset)) && !/hook/i.test(head);
}

/** A script that ended well ran its first call, unless it could skip that or catch its error. */
function evidenceInScript(code: string, result: string): ExecutionEvidence {
  if (/"exit_code":\s*\d/.test(result) && /"wall_time_seconds"/.test(result)) return "ran";
  const before = code.slice(0, code.search(NESTED_CALL));
  const isAwaited = /\bawait\s+(Promise\.all\(\[\s*)?$/.test(before);
  if (isAwaited && !BRANCH.test(before) && !/\.catch\b/.test(code)) return "ran";
  const mayBeSkipped = /\b(if|switch|try|exit|return)\b/.test(before);
  return mayBeSkipped || !/\bawait\b/.test(code) ? "none" : "likely";
}

/** A script without its strings and comments. */
function bareCode(script: string): string {
  return script.slice(0, SCRIPT_LIMIT).replace(STRINGS_AND_COMMENTS, " ");
}
