import { Duplex, type Readable, type Writable } from "node:stream";

/**
 * Makes one stream of two pipes, which closes if either breaks. Unlike `Duplex.from`, it joins what
 * was written while corked: HTTP/2 writes a frame's head and body apart, each to cross alone.
 */
export function duplexOf(readable: Readable, writable: Writable): Duplex {
  const both: Duplex = new Duplex({
    read: () => readable.resume(),
    write: (bytes, _encoding, done) => writable.write(bytes, done),
    writev: (writes, done) => writable.write(Buffer.concat(writes.map(({ chunk }) => chunk)), done),
    final(done) {
      // Node destroys the stdin of a child that has exited.
      if (writable.destroyed) done();
      else writable.end(done);
    },
    destroy(error, done) {
      readable.destroy();
      writable.destroy();
      done(error);
    },
  });
  readable.on("data", (bytes) => {
    if (!both.push(bytes)) readable.pause();
  });
  readable.on("end", () => both.push(null));
  readable.on("close", () => {
    if (!readable.readableEnded) both.destroy();
  });
  for (const pipe of [readable, writable]) pipe.on("error", (error) => both.destroy(error));
  return both;
}
