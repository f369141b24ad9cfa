import { randomInt } from "node:crypto";
import { Transform, type Writable } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import { shellQuote } from "../../common/text.ts";
import type { BoxProcess, ExecSpec, TerminalSize } from "../types.ts";
import {
  isRelayConnected,
  OPENSHELL_SCRIPTS,
  runInside,
  SSH_FAILED,
  type SshTarget,
  startInside,
} from "./ssh.ts";

const debug = debugLog("openshell");

/** What a shell reports for SIGKILL. */
const KILLED = 137;

export type StartProcess = (spec: ExecSpec) => BoxProcess;

/**
 * Opens the ssh session for one of the agent's processes, confined to `folders`, and returns the
 * function that starts it. Its variables and arguments go through stdin, so no argv holds them.
 */
export function prepareExec(target: SshTarget, folders: string[]): StartProcess {
  const enter = [`${OPENSHELL_SCRIPTS}/enter`, ...folders].map(shellQuote).join(" ");
  // `halt` finds the process and its children by this limit.
  const mark = randomInt(1, 1_000_000);
  const command = startInside(target, `ulimit -x ${mark} && exec ${enter}`, "shared-only");
  const exited = command.status.then((status) => {
    const wentWithConnection = status === SSH_FAILED && !isRelayConnected(target);
    return wentWithConnection ? KILLED : status;
  });

  function hangUp(): void {
    runInside(target, `${OPENSHELL_SCRIPTS}/halt HUP ${mark}`).catch(debug.dropped("hang up"));
  }

  return (spec) => {
    const { stdin, stdout, stderr } = command;
    stdin.write(encodeProcess(spec));
    return {
      stdin: spec.terminal ? keyboardFor(stdin) : stdin,
      stdout,
      stderr,
      async resize(size) {
        if (spec.terminal && stdin.writable) stdin.write(`s${encodeSize(size)}`);
      },
      exited,
      hangUp,
    };
  };
}

/** Describes a process in the form that images/rootfs/opt/sandbox/openshell/enter reads. */
export function encodeProcess({ argv, env, cwd, terminal }: ExecSpec): Buffer {
  const size = terminal ? encodeSize(terminal) : "";
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const words = [size, cwd, ...variables, "", ...argv];
  return withLength(Buffer.from(words.map((word) => `${word.replaceAll("\0", "")}\0`).join("")));
}

/** Wraps what is typed in messages, because a terminal's new sizes share its stdin. */
function keyboardFor(stdin: Writable): Writable {
  const keyboard = new Transform({
    transform(bytes: Buffer, _encoding, done) {
      done(null, Buffer.concat([Buffer.from("i"), withLength(bytes)]));
    },
  });
  keyboard.pipe(stdin, { end: false });
  return keyboard;
}

function encodeSize({ rows, columns }: TerminalSize): string {
  return hex(rows, 4) + hex(columns, 4);
}

function withLength(bytes: Buffer): Buffer {
  return Buffer.concat([Buffer.from(hex(bytes.length, 8)), bytes]);
}

function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, "0").slice(-digits);
}
