import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withScope } from "../../common/scope.ts";
import { closest, oneLine, printable, shellQuote } from "../../common/text.ts";

const anyText = fc.string({ unit: "binary" });

test("no control character but newline and tab survives", () => {
  fc.assert(
    fc.property(anyText, fc.string({ unit: "binary-ascii" }), (a, b) => {
      expect(printable(a + b).replace(/[\n\t]/g, "")).not.toMatch(/\p{Cc}/u);
      expect(oneLine(a + b, 8)).toMatch(/^[^\p{Cc}]{0,8}$/u);
    }),
    { seed: 1 },
  );
  expect(printable("a\x1b[2J\u202eb")).toBe("a\\u001b[2J\\u202eb");
});

test("a shell reads quoted words back as they were", () => {
  const words = fc
    .sample(fc.string({ unit: "binary-ascii" }), { seed: 1, numRuns: 300 })
    .map((word) => word.replaceAll("\0", ""));
  const output = execFileSync("sh", ["-c", `printf '%s\\0' ${words.map(shellQuote).join(" ")}`], {
    encoding: "utf8",
  });
  expect(output.split("\0").slice(0, -1)).toEqual(words);
});

test("only a near word is suggested", () => {
  expect(closest("Codx", ["codex", "cline"])).toBe("codex");
  expect(closest("z", ["tt"])).toBeUndefined();
  expect(closest("emacs", ["codex", "cline"])).toBeUndefined();
});

test("a scope runs every clean-up in reverse, and throws the first error", async () => {
  const order = [];
  const work = withScope(async (defer) => {
    defer(() => order.push("first"));
    defer(() => Promise.reject(new Error("clean-up")));
    defer(() => order.push("last"));
    throw new Error("work");
  });
  await expect(work).rejects.toThrow("work");
  expect(order).toEqual(["last", "first"]);
});
