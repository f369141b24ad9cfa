/** What the wrapper below prints once the agent has stopped. A terminal shows nothing for it. */
export const SUSPENDED_MARK = "\x1b]7747;suspended\x07";

/**
 * Runs a command as the one job of a shell with job control. It prints the mark when the job stops,
 * and continues it after a line of input. The traps keep it alive until the job has ended.
 */
const WRAPPER = String.raw`
trap : TERM INT QUIT
set -m
"$@"
status=$?
while [ -n "$(jobs -s)" ]; do
  printf '\033]7747;suspended\007Suspended. Press Enter to go on.'
  read -rs _ || exit "$status"
  printf '\r\033[K'
  fg >/dev/null
  status=$?
done
exit "$status"`;

/**
 * Makes Ctrl-Z work for a command on a terminal. With no shell above it, the system would discard
 * its stop signal, and a TUI that had put its screen away would wait for ever to be continued.
 */
export function withJobControl(argv: string[]): string[] {
  // -p: read no start-up file or function from the environment.
  return ["/bin/bash", "-p", "-c", WRAPPER, "sandbox", ...argv];
}
