import { shellQuote } from "../common/text.ts";
import type { ToolCall } from "../guard/types.ts";

/**
 * The call that /opt/sandbox/shim reports. The payload is its folder, program and arguments, each
 * ended by a NUL, in base64.
 */
export function shimCall(payload: string): ToolCall {
  const [cwd = "", program, ...args] = Buffer.from(payload, "base64")
    .toString()
    .split("\0")
    .slice(0, -1);
  if (!cwd.startsWith("/") || !program) throw new Error("it names no folder and program");
  const command = [program, ...args].map(shellQuote).join(" ");
  return { tool: "shim", input: { command }, cwd, actions: [{ kind: "shell", command }] };
}
