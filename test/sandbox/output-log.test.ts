import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LogReader, LogWriter } from "../../sandbox/state/output-log.ts";
import { scratch } from "../support/cli.ts";

test("a reader that keeps up gets every byte once, across files", () => {
  const property = fc.property(fc.array(fc.uint8Array({ maxLength: 16 })), (chunks) => {
    const folder = scratch();
    const [writer, reader] = [new LogWriter(folder, "stdout", 16), new LogReader(folder, "stdout")];
    const seen = chunks.map((chunk) => {
      writer.write(Buffer.from(chunk));
      return reader.read();
    });
    expect([Buffer.concat(seen), reader.skipped]).toEqual([Buffer.concat(chunks), false]);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("only the end is kept, and the reader knows", () => {
  const folder = scratch();
  new LogWriter(folder, "stdout", 4).write(Buffer.from("0123456789abcdefgh"));
  const reader = new LogReader(folder, "stdout");
  expect([String(reader.read()), reader.skipped, readdirSync(folder).length]).toEqual([
    "cdefgh",
    true,
    2,
  ]);
});

test("a log that cannot be written does not throw", () => {
  expect(() =>
    new LogWriter(join(scratch(), "absent"), "stdout").write(Buffer.from("x")),
  ).not.toThrow();
});
