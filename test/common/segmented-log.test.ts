import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LogReader, LogWriter } from "../../common/segmented-log.ts";
import { openOutputLogs, outputLogLayout } from "../../sandbox/state/output-log.ts";
import { scratch } from "../support/cli.ts";

const smallLog = (segmentBytes) => ({ ...outputLogLayout(scratch(), "stdout"), segmentBytes });
const unread = (reader) => Buffer.concat([...reader.chunks()]);

test("a reader that keeps up gets every byte once, across files", () => {
  const property = fc.property(fc.array(fc.uint8Array({ maxLength: 16 })), (chunks) => {
    const layout = smallLog(16);
    const writer = new LogWriter(layout);
    const reader = new LogReader(layout);
    const seen = chunks.map((chunk) => {
      writer.append(chunk);
      return unread(reader);
    });
    writer.close();
    expect(Buffer.concat(seen)).toEqual(Buffer.concat(chunks));
    expect(reader.skipped).toBe(false);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("only the end is kept, and the reader knows", () => {
  const layout = smallLog(4);
  const writer = new LogWriter(layout);
  for (const pair of "0123456789abcdefgh".match(/../g)) writer.append(pair);
  const reader = new LogReader(layout);
  expect(String(unread(reader))).toBe("cdefgh");
  expect(reader.skipped).toBe(true);
  expect(readdirSync(layout.folder)).toEqual(["stdout.3", "stdout.4"]);
});

test("a reader can start where a writer once was", () => {
  const layout = smallLog(4);
  const writer = new LogWriter(layout);
  writer.append("ab");
  const position = writer.position();
  for (const pair of ["cd", "ef"]) writer.append(pair);
  expect(String(unread(new LogReader(layout, position)))).toBe("cdef");
});

test("an agent's log that cannot be written does not end the run", () => {
  const notAFolder = join(scratch({ file: "" }), "file");
  expect(() => openOutputLogs(notAFolder)("stdout", Buffer.from("x"))).not.toThrow();
});
