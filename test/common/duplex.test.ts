import { once } from "node:events";
import { PassThrough, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { duplexOf } from "../../common/duplex.ts";

test("what is written while corked leaves in one write, and both ways end in order", async () => {
  const writes = [];
  const input = new PassThrough();
  const output = new Writable({
    write(bytes, _encoding, done) {
      writes.push(String(bytes));
      done();
    },
  });
  const both = duplexOf(input, output);
  both.cork();
  both.write("head");
  both.end("body");
  await once(output, "finish");
  input.end("answer");
  expect([writes, await text(both)]).toEqual([["headbody"], "answer"]);
});

test("it can close in good order after the other side has destroyed its input", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const both = Object.assign(duplexOf(input, output), { allowHalfOpen: false });
  output.destroy();
  input.end();
  await once(both.resume(), "close");
  expect(both.errored).toBeNull();
});

test("a pipe that breaks off closes the stream and the other pipe", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const both = duplexOf(input, output);
  input.destroy();
  await once(both, "close");
  expect(output.destroyed).toBe(true);
});
