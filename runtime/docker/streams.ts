import { type Duplex, PassThrough, type Readable, Writable } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import type { Engine } from "./engine.ts";

const debug = debugLog("engine");

/** Sends a request that the engine answers by turning the connection into a process's stdio. */
export function hijack({ api }: Engine, path: string, body?: object): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    // The request is made by hand: dockerode's own `attach` sends its options as a body, and the
    // engine passes that on to the process's stdin.
    const file = Buffer.from(body ? JSON.stringify(body) : "");
    const headers = { "Content-Type": "application/json" };
    api.modem.dial(
      { path, method: "POST", file, headers, hijack: true, statusCodes: {} },
      (error, socket) => {
        if (error) reject(error);
        else resolve(socket as Duplex);
      },
    );
  });
}

const HEADER_BYTES = 8;
const STDERR = 2;

/**
 * Splits the engine's combined output. Unlike dockerode's, it passes back-pressure on, so a flood
 * costs no memory.
 */
export function splitOutput(source: Readable): { stdout: Readable; stderr: Readable } {
  const stdout = new PassThrough();
  const stderr = new PassThrough();
  let header = Buffer.alloc(0);
  let target = stdout;
  let remaining = 0;

  const consume = (chunk: Buffer, done: () => void): void => {
    let rest = chunk;
    while (rest.length > 0) {
      const piece = rest.subarray(0, remaining || HEADER_BYTES - header.length);
      rest = rest.subarray(piece.length);
      if (remaining > 0) {
        remaining -= piece.length;
        if (target.destroyed || target.write(piece)) continue;
        const resume = (): void => {
          target.off("drain", resume).off("close", resume);
          consume(rest, done);
        };
        target.on("drain", resume).on("close", resume);
        return;
      }
      header = Buffer.concat([header, piece]);
      if (header.length < HEADER_BYTES) continue;
      target = header[0] === STDERR ? stderr : stdout;
      remaining = header.readUInt32BE(4);
      header = Buffer.alloc(0);
    }
    done();
  };

  const sink = new Writable({
    write: (chunk: Buffer, _encoding, done) => consume(chunk, done),
    final(done) {
      stdout.end();
      stderr.end();
      done();
    },
  });
  // A broken connection ends the output as a closed one does. The exit status tells the two apart.
  source.on("error", debug.dropped("a container's output")).on("close", () => sink.end());
  source.pipe(sink);
  return { stdout, stderr };
}
