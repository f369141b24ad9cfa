import fc from "fast-check";
import { expect, test } from "vitest";
import { transcribe } from "../../../cli/sandboxes/transcript.ts";

test("a title and queries go, and moves of the cursor part words and lines", () => {
  const drawn =
    "\x1b7\x1b]0;My Agent\x07\x1b[>0q\x1b[1mAgent\x1b[24Gv1\r\x1b[1Bready\x1b[9;1Hlast\r\n\r\nline\x1b(B";
  expect(transcribe(drawn)).toBe("Agent v1\nready\nlast\n\nline");
});

test("words that are each placed in the same row stay on one line", () => {
  expect(transcribe("one\x1b[7;1Htwo\x1b[7;5Hthree\x1b[8;1Hfour\x1b[A\x1b[8;1Hfive")).toBe(
    "one\ntwo three\nfour\nfive",
  );
});

test("nothing that could drive a terminal is left", () => {
  const pieces = fc.constantFrom(
    "\x1b",
    "[",
    "]",
    "P",
    "\\",
    "\x07",
    "\x9b",
    "\r",
    "1",
    ";",
    "H",
    "m",
    " ",
  );
  fc.assert(
    fc.property(
      fc.array(pieces),
      (parts) => !/\p{Cc}/u.test(transcribe(parts.join("")).replaceAll("\n", "")),
    ),
    { seed: 1, numRuns: 500 },
  );
});
