import type { ExecutionEvidence, ScriptTool } from "../types.ts";

const NESTED_CALL = /\btools\.(exec_command|shell_command|apply_patch|mcp__\w+)\s*\(/;
const STRINGS_AND_COMMENTS =
  /"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`(\\.|[^`\\])*`|\/\/.*|\/\*[\s\S]*?(\*\/|$)/g;
const BRANCH =
  /\b(if|for|while|switch|try|catch|exit|return|function|class|allSettled)\b|[?/]|=>|&&|\|\|/;
/** Longer scripts are read only this far, which bounds the cost of the patterns. */
const SCRIPT_LIMIT = 8192;

/** Code mode's one tool, which takes JavaScript that calls the others. */
export const codeMode: ScriptTool = {
  callsHookedTool: (script) => NESTED_CALL.test(bareCode(script)),
  evidenceOfExecution(script, result) {
    const evidence = evidenceInScript(bareCode(script), result);
    if (result.startsWith("Script completed")) return evidence;
    // What a script does after it yields comes back through another tool.
    return result.startsWith("Script running") && evidence !== "none" ? "likely" : "none";
  },
};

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
