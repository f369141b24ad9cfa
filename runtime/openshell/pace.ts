import { randomBytes } from "node:crypto";
import { type Readable, Transform, type Writable } from "node:stream";
import { debugLog } from "../../common/debug.ts";

const debug = debugLog("openshell");

/** Half of the 4 MiB of unread stdin at which OpenShell 0.1 ends a command with status 74. */
export const MAX_BYTES_IN_FLIGHT = 2 * 2 ** 20;

/** What one receipt stands for, as in images/rootfs/opt/sandbox/openshell/pace. */
const RECEIPT_BYTES = 256 * 2 ** 10;

export interface PacedStdio {
  /** Holds a write back while `MAX_BYTES_IN_FLIGHT` have no receipt. */
  stdin: Writable;
  /** The command's own stderr, without the receipts. It must be read for stdin to flow. */
  stderr: Readable;
}

/** Paces the stdin of a command that runs under `pace RECEIPT`, by the receipts on its stderr. */
export function paceStdio(command: PacedStdio, receipt: string): PacedStdio {
  let room = MAX_BYTES_IN_FLIGHT;
  let sendRest: (() => void) | undefined;

  function send(bytes: Buffer, done: () => void): void {
    const part = bytes.subarray(0, room);
    room -= part.length;
    if (part.length > 0) stdin.push(part);
    if (part.length === bytes.length) done();
    else sendRest = () => send(bytes.subarray(part.length), done);
  }

  function addRoom(bytes: number): void {
    room += bytes;
    const waiting = sendRest;
    sendRest = undefined;
    waiting?.();
  }

  const stdin = new Transform({ transform: (bytes, _encoding, done) => send(bytes, done) });
  stdin.on("error", debug.dropped("write to a command")).pipe(command.stdin);
  stdin.once("close", () => command.stdin.end());
  command.stdin.on("error", debug.dropped("write to a command")).once("close", () => {
    // Drop the rest, so that whatever writes it can finish.
    stdin.unpipe().resume();
    addRoom(Number.POSITIVE_INFINITY);
  });

  const stderr = removeMarks(Buffer.from(`\0${receipt}`), () => addRoom(RECEIPT_BYTES));
  return { stdin, stderr: command.stderr.pipe(stderr) };
}

/** Makes a word that a command's own output does not hold. */
export function newReceipt(): string {
  return randomBytes(12).toString("hex");
}

/**
 * Takes each `mark` out of a stream, wherever its chunks are cut. A mark has one NUL, its first
 * byte.
 */
function removeMarks(mark: Buffer, onMark: () => void): Transform {
  let held: Buffer = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      let rest = Buffer.concat([held, chunk]);
      const kept: Buffer[] = [];
      for (let at = rest.indexOf(mark); at >= 0; at = rest.indexOf(mark)) {
        kept.push(rest.subarray(0, at));
        rest = rest.subarray(at + mark.length);
        onMark();
      }
      held = unfinishedMark(rest, mark);
      done(null, Buffer.concat([...kept, rest.subarray(0, rest.length - held.length)]));
    },
    flush: (done) => done(null, held),
  });
}

/** The end of `bytes` that the next chunk could complete to a mark. */
function unfinishedMark(bytes: Buffer, mark: Buffer): Buffer {
  const tail = bytes.subarray(Math.max(0, bytes.lastIndexOf(0)));
  return tail.equals(mark.subarray(0, tail.length)) ? tail : Buffer.alloc(0);
}
