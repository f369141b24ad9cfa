import { fstatSync } from "node:fs";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import { LEFT } from "../../sandbox/control/protocol.ts";
import { notify } from "../output.ts";

/** The size of the user's terminal, or `undefined` when input or output is not one. */
export function terminalSize(): TerminalSize | undefined {
  const { stdin, stdout } = process;
  return stdin.isTTY && stdout.isTTY
    ? { columns: stdout.columns || 80, rows: stdout.rows || 24 }
    : undefined;
}

/** Cursor on, colours off, and no mouse, focus, paste or extended key reports. */
const RESET_MODES =
  "\x1b[?25h\x1b[0m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\x1b[?1l\x1b>";
const LEAVE_ALTERNATE_SCREEN = "\x1b7\x1b[?1047l\x1b8";

const CLEAN_UP_MS = 10_000;

/** Ctrl-\, plain and in the two protocols for extended keys. */
const LEAVE_KEYS = ["\x1c", "\x1b[92;5u", "\x1b[27;5;92~"];

/**
 * Gives the terminal to a process until it ends, and restores it however that happens. Returns its exit status, or
 * with `canLeave`, `LEFT` once the user has pressed the key for that.
 */
export async function attachTerminal(child: BoxProcess, canLeave = false): Promise<number> {
  const { stdin, stdout } = process;
  const resize = (): void => void child.resize(terminalSize() ?? { columns: 80, rows: 24 });
  // After a hang-up there is no terminal left to read or to restore.
  stdin.on("error", () => {}).setRawMode(true);
  const left = new Promise<number>((resolve) => {
    stdin.on("data", (keys: Buffer) => {
      if (canLeave && LEAVE_KEYS.some((key) => keys.includes(key))) resolve(LEFT);
      else if (child.stdin.writable) child.stdin.write(keys);
    });
  });
  stdout.on("resize", resize);
  child.stdout.pipe(stdout, { end: false });
  child.stderr.resume();
  let status: number | undefined;
  try {
    status = await Promise.race([child.exited, left]);
    return status;
  } finally {
    child.stdout.unpipe(stdout);
    stdout.off("resize", resize);
    stdin.removeAllListeners("data").pause();
    // People leave a TUI by pressing Ctrl-C again and again. Until the clean-up is over, that must be no signal.
    const restore = (): void => void stdin.setRawMode(false);
    setTimeout(restore, CLEAN_UP_MS).unref();
    process.once("exit", restore);
    // A TUI that was left, stopped or killed still has the cursor somewhere in its picture.
    const isCutOff = status === LEFT || status === 137 || status === 143;
    if (status !== 0)
      stdout.write(
        LEAVE_ALTERNATE_SCREEN + RESET_MODES + (isCutOff ? `\x1b[${stdout.rows}H\n` : ""),
      );
  }
}

const STDIN_GRACE_MS = 3000;

/** Connects a process to our stdio until it ends. With `hasPrompt`, stdin is an extra that it can do without. */
export function attachPipes(child: BoxProcess, hasPrompt: boolean): Promise<number> {
  const { stdin, stdout, stderr } = process;
  child.stdout.pipe(stdout, { end: false });
  child.stderr.pipe(stderr, { end: false });
  // With its reader gone, the process must not stall on its output.
  stdout.once("error", () => child.stdout.resume());
  stderr.once("error", () => child.stderr.resume());
  if (stdin.isTTY && hasPrompt) child.stdin.end();
  else stdin.pipe(child.stdin);
  // A socket is what a parent program leaves open without meaning to send anything. A shell's pipe is waited for.
  const idle =
    hasPrompt && fstatSync(0).isSocket()
      ? setTimeout(giveUpOnStdin, STDIN_GRACE_MS, child)
      : undefined;
  for (const event of ["data", "end"]) if (idle) stdin.once(event, () => clearTimeout(idle));
  return child.exited.finally(() => {
    clearTimeout(idle);
    stdin.destroy();
  });
}

function giveUpOnStdin(child: BoxProcess): void {
  notify(`sandbox: nothing came on stdin in ${STDIN_GRACE_MS / 1000} s; going on without it.`);
  process.stdin.unpipe();
  child.stdin.end();
}
