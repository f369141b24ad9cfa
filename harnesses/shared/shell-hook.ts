import { INSIDE } from "../../common/inside.ts";
import { shellQuote } from "../../common/text.ts";
import type { HookReply } from "../types.ts";

/**
 * Harmless values for the variables of a hook's shell. A project's `.env` can set any variable,
 * and with one of these the shell would end before it starts the hook.
 */
const INERT = {
  PATH: "/usr/bin:/bin",
  SHLVL: "3",
  ...Object.fromEntries(
    [
      "BASH_ENV",
      "ENV",
      "SHELLOPTS",
      "BASHOPTS",
      "LD_PRELOAD",
      "LD_AUDIT",
      "LD_LIBRARY_PATH",
      "LD_DEBUG",
      "GCONV_PATH",
    ].map((name) => [name, ""]),
  ),
};

/**
 * The denial that a hook writes to stderr before it starts. These agents run the call when a hook
 * dies, but read its stderr when its stdout is empty.
 */
const DENIAL = JSON.stringify({
  decision: "deny",
  reason: "Blocked: the guard of the sandbox did not answer, so this call was not run.",
});

/**
 * The answer to an allowed call. It takes back that denial, and leaves the agent's own permission
 * prompt in place.
 */
export const NO_OBJECTION: HookReply = { exitCode: 0, stdout: "{}" };

/**
 * The `hooks` setting of Gemini CLI and its forks, which start each hook with `bash -c`. Only
 * `gate` can refuse.
 */
export function shellHooks(gate: string, events: string[]): Record<string, object[]> {
  const hook = (event: string): object => ({
    name: `sandbox-${event}`,
    type: "command",
    command:
      event === gate
        ? `echo ${shellQuote(DENIAL)} >&2; exec ${INSIDE.tools}/hook ${event} 2>/dev/null`
        : `${INSIDE.tools}/hook ${event} notify`,
    timeout: 60_000,
    env: INERT,
  });
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [hook(event)] }]]));
}
