import type { ResultSlot } from "../protocols/protocol.ts";

/** How sure it is that a call got as far as running, which is after its hook. */
export type Sign = "ran" | "likely" | "none";

/** `command`: a shell call. `script`: code mode's JavaScript. `other`: a tool that is known to fire the hook. */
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

/** Whether free text is a script that names a nested tool that fires the hook. */
export function namesHookedTool(script: string): boolean {
  return NESTED_CALL.test(codeOf(script));
}

/** Reads a result. Agents answer invalid, refused and interrupted calls themselves, with no hook. */
export function signOfRunning(kind: CallKind, input: unknown, { text, failed }: ResultSlot): Sign {
  const head = text.slice(0, 200);
  // What a script does after it yields comes back through another tool.
  if (kind === "script" && head.startsWith("Script running"))
    return signOfScript(codeOf(String(input)), text) === "none" ? "none" : "likely";
  if (kind === "script")
    return head.startsWith("Script completed") ? signOfScript(codeOf(String(input)), text) : "none";
  if (kind === "command" && failed === false) return "ran";
  const status = kind === "command" ? text.search(EXIT_STATUS) : -1;
  if (status >= 0 && !REFUSAL.test(head.slice(0, status)) && !/hook/i.test(head)) return "ran";
  return failed || REFUSAL.test(head) ? "none" : "likely";
}

/** A script that ended well has run its first call, unless something could have skipped it or caught its error. */
function signOfScript(code: string, result: string): Sign {
  if (/"exit_code":\s*\d/.test(result) && /"wall_time_seconds"/.test(result)) return "ran";
  const before = code.slice(0, code.search(NESTED_CALL));
  if (
    !BRANCH.test(before) &&
    /\bawait\s+(Promise\.all\(\[\s*)?$/.test(before) &&
    !/\.catch\b/.test(code)
  )
    return "ran";
  return /\b(if|switch|try|exit|return)\b/.test(before) || !/\bawait\b/.test(code)
    ? "none"
    : "likely";
}

function codeOf(script: string): string {
  return script.slice(0, SCRIPT_LIMIT).replace(STRINGS_AND_COMMENTS, " ");
}
