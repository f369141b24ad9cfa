import type { ExecutionEvidence } from "../../harnesses/types.ts";
import type { ResultSlot } from "../protocols/protocol.ts";

const EXIT_STATUS = /\bexit(ed with)?[ _]code\\?"?:? ?\d/i;
const REFUSAL =
  /error|invalid|fail|denied|reject|declin|block|refus|abort|cancel|interrupt|skip|unknown|unsupported|missing|requir|must |not |n't |hook|plan mode/i;

/**
 * What a result shows of whether its call ran. Agents answer invalid, refused and interrupted calls
 * themselves, with no hook.
 */
export function evidenceOfExecution(
  isCommand: boolean,
  { text, failed }: ResultSlot,
): ExecutionEvidence {
  const head = text.slice(0, 200);
  if (isCommand && (failed === false || hasExitStatus(text, head))) return "ran";
  return failed || REFUSAL.test(head) ? "none" : "likely";
}

/** Whether a result gives the exit status of the command, and not that of a hook. */
function hasExitStatus(text: string, head: string): boolean {
  const offset = text.search(EXIT_STATUS);
  if (offset < 0) return false;
  return !REFUSAL.test(head.slice(0, offset)) && !/hook/i.test(head);
}
