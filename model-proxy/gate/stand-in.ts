import { shellQuote } from "../../common/text.ts";
import type { Action } from "../../guard/types.ts";
import { withCommand } from "../../harnesses/shared/shell-arguments.ts";
import { asObject, asString } from "../json.ts";
import { parseArguments, type WireCall } from "../protocols/protocol.ts";

/** The only argument of an emptied call, and the name of a tool that no agent has. */
export const STAND_IN_MARKER = "blocked_by_sandbox";

/**
 * A call that does nothing, to stand where a denied one was: dropping it would end the agent's
 * turn. A shell call prints the reason and fails. Any other loses its arguments, so the agent
 * rejects it.
 */
export function standIn(call: WireCall, actions: readonly Action[], reason: string): WireCall {
  const input = withCommand(call.input, actions, commandFor(reason));
  if (input) return { ...call, input };
  // A file tool does nothing without its path, but any other tool might need no argument at all.
  const needsArguments =
    actions.length > 0 && actions.every(({ kind }) => kind !== "mcp" && kind !== "shell");
  return {
    id: call.id,
    tool: needsArguments ? call.tool : STAND_IN_MARKER,
    input: { [STAND_IN_MARKER]: reason },
  };
}

/** Which of these reasons has the stand-in whose `input` a hook reports, or -1. */
export function findStandIn(input: unknown, reasons: readonly string[]): number {
  if (reasons.length === 0) return -1;
  const reported =
    JSON.stringify(typeof input === "string" ? (parseArguments(input) ?? input) : input) ?? "";
  const shows = (form: unknown): boolean => reported.includes(JSON.stringify(form).slice(1, -1));
  if (!reported.includes(STAND_IN_MARKER)) return -1;
  // A free-text tool gets the emptied call as JSON text, which its hook reports as one argument.
  const formsOf = (reason: string): unknown[] => [
    commandFor(reason),
    { [STAND_IN_MARKER]: reason },
    JSON.stringify({ [STAND_IN_MARKER]: reason }),
  ];
  return reasons.findIndex((reason) => formsOf(reason).some(shows));
}

/** The reason that an emptied call carries, or "" for any other call. */
export function standInReason({ input }: WireCall): string {
  return asString(
    asObject(typeof input === "string" ? parseArguments(input) : input)[STAND_IN_MARKER],
  );
}

/**
 * A command that prints the reason and fails. It avoids `exit`, which would end a shell that the
 * agent keeps open, and backslashes, which some shells' `echo` reads.
 */
function commandFor(reason: string): string {
  return `echo ${shellQuote(reason.replace(/[\\\p{Cc}]/gu, " "))} >&2; false # ${STAND_IN_MARKER}, in place of the command`;
}
