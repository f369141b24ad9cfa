import { fstatSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import { LEFT } from "../../sandbox/control/protocol.ts";
import { SIGTERM_STATUS, statusOfSignal } from "../../sandbox/run/stopper.ts";
import { SUSPENDED_MARK } from "../../session/job-control.ts";
import { notify } from "../output.ts";

const debug = debugLog("terminal");

/** Cursor on, colours off, and no mouse, focus, paste or extended key reports. */
const RESET_MODES =
  "\x1b[?25h\x1b[0m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\x1b[?1l\x1b>";
const LEAVE_ALTERNATE_SCREEN = "\x1b7\x1b[?1047l\x1b8";

/** Ctrl-\ and Ctrl-Z, each plain and in the two protocols for extended keys. */
const LEAVE_KEYS = ["\x1c", "\x1b[92;5u", "\x1b[27;5;92~"];
const SUSPEND_KEYS = ["\x1a", "\x1b[122;5", "\x1b[27;5;122~"];

/** How long after Ctrl-Z an agent may take to stop. */
const SUSPEND_WITHIN_MS = 5000;
const CLEAN_UP_MS = 10_000;
const STDIN_GRACE_MS = 3000;

/** The size of the user's terminal, or `undefined` when input or output is not one. */
export function terminalSize(): TerminalSize | undefined {
  const { stdin, stdout } = process;
  if (!stdin.isTTY || !stdout.isTTY) return undefined;
  return { columns: stdout.columns || 80, rows: stdout.rows || 24 };
}

/**
 * Gives the terminal to a process until it ends, and restores it however that happens. Returns its
 * exit status, or with `canLeave`, `LEFT` once the user has pressed the key for that.
 */
export async function attachTerminal(child: BoxProcess, canLeave = false): Promise<number> {
  const { stdin, stdout } = process;
  const resize = (): Promise<void> => child.resize(terminalSize() ?? { columns: 80, rows: 24 });
  // After a hang-up there is no terminal left to read or to restore.
  stdin.on("error", debug.dropped("use the terminal")).setRawMode(true);
  const left = new Promise<number>((resolve) => {
    stdin.on("data", (keys: Buffer) => {
      if (canLeave && LEAVE_KEYS.some((key) => keys.includes(key))) resolve(LEFT);
      else if (child.stdin.writable) child.stdin.write(keys);
    });
  });
  stdout.on("resize", resize);
  child.stdout.pipe(stdout, { end: false });
  child.stderr.resume();
  suspendWith(child, resize);
  let status: number | undefined;
  try {
    status = await Promise.race([child.exited, left]);
    return status;
  } finally {
    child.stdout.unpipe(stdout);
    stdout.off("resize", resize);
    stdin.removeAllListeners("data").pause();
    restoreTerminal(status);
  }
}

/** Connects a process to our stdio until it ends. With `hasPrompt`, it can do without stdin. */
export function attachPipes(child: BoxProcess, hasPrompt: boolean): Promise<number> {
  const { stdin, stdout, stderr } = process;
  child.stdout.pipe(stdout, { end: false });
  child.stderr.pipe(stderr, { end: false });
  // With its reader gone, the process must not stall on its output.
  stdout.once("error", () => child.stdout.resume());
  stderr.once("error", () => child.stderr.resume());
  if (stdin.isTTY && hasPrompt) child.stdin.end();
  else stdin.pipe(child.stdin);

  // A parent program may leave a socket open with nothing to send. A shell's pipe is waited for.
  let idleTimer: NodeJS.Timeout | undefined;
  if (hasPrompt && fstatSync(0).isSocket()) {
    idleTimer = setTimeout(giveUpOnStdin, STDIN_GRACE_MS, child);
    for (const event of ["data", "end"]) stdin.once(event, () => clearTimeout(idleTimer));
  }
  return child.exited.finally(() => {
    clearTimeout(idleTimer);
    stdin.destroy();
  });
}

/**
 * When Ctrl-Z has stopped the process inside, stops this one too, so that the user's shell prompts.
 * The mark counts only just after that key: otherwise an agent could print it, and stop its guard.
 */
function suspendWith(child: BoxProcess, resize: () => Promise<void>): void {
  const { stdin, stdout } = process;
  let deadline = 0;
  let recentOutput = "";
  stdin.on("data", (keys: Buffer) => {
    if (SUSPEND_KEYS.some((key) => keys.includes(key))) deadline = Date.now() + SUSPEND_WITHIN_MS;
  });
  child.stdout.on("data", (bytes: Buffer) => {
    if (Date.now() > deadline) return;
    recentOutput = recentOutput.slice(-SUSPENDED_MARK.length) + bytes.toString("latin1");
    if (!recentOutput.includes(SUSPENDED_MARK)) return;
    deadline = 0;
    recentOutput = "";
    stdout.write("\r\x1b[K");
    stdin.setRawMode(false);
    // Stop the whole job, as the terminal would have. This call returns after `fg`.
    process.kill(0, "SIGTSTP");
    stdin.setRawMode(true);
    resize().then(() => child.stdin.write("\n"));
  });
}

function restoreTerminal(status: number | undefined): void {
  const { stdin, stdout } = process;
  // Stay in raw mode until the clean-up is over: people leave a TUI by pressing Ctrl-C repeatedly.
  const leaveRawMode = (): unknown => stdin.setRawMode(false);
  setTimeout(leaveRawMode, CLEAN_UP_MS).unref();
  process.once("exit", leaveRawMode);
  if (status === 0) return;
  stdout.write(LEAVE_ALTERNATE_SCREEN + RESET_MODES);
  // Go below the picture of a TUI that was left, stopped or killed.
  const isCutOff = [LEFT, SIGTERM_STATUS, statusOfSignal("SIGKILL")].includes(status ?? 0);
  if (isCutOff) stdout.write(`\x1b[${stdout.rows}H\n`);
}

function giveUpOnStdin(child: BoxProcess): void {
  notify(`sandbox: nothing came on stdin in ${STDIN_GRACE_MS / 1000} s; going on without it.`);
  process.stdin.unpipe();
  child.stdin.end();
}
