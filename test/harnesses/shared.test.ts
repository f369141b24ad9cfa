import { expect, test } from "vitest";
import { findHarness, HARNESSES } from "../../harnesses/registry.ts";
import { describePatch } from "../../harnesses/shared/patch.ts";
import { isVersionBefore } from "../../harnesses/shared/versions.ts";

test("a patch is described by the files that it touches", () => {
  const patch = [
    "*** Begin Patch",
    "*** Add File: a b.txt",
    "+one",
    "+*** Delete File: data",
    "*** Update File: old",
    "*** Move to: new",
    "@@",
    "-x",
    "+y",
    "*** Delete File: .git/HEAD\r",
    "*** End Patch",
  ];
  expect(describePatch(patch.join("\n"))).toEqual([
    { kind: "write", path: "a b.txt", content: "one\n*** Delete File: data\n", deletes: false },
    { kind: "write", path: "old", content: "", deletes: true },
    { kind: "write", path: "new", content: "y\n", deletes: false },
    { kind: "write", path: ".git/HEAD", content: "", deletes: true },
  ]);
});

test("versions are ordered by number", () => {
  expect([
    isVersionBefore("0.99.0", "0.146.0"),
    isVersionBefore("0.146.0", "0.99.0"),
    isVersionBefore("1.0.0", "1.0.0"),
  ]).toEqual([true, false, false]);
});

test("only the shell has no hook check", () => {
  expect(HARNESSES.filter(({ probes }) => !probes)).toEqual([findHarness("Shell")]);
});

test("shows the guard the text of each of Claude Code's edits", () => {
  const input = { file_path: "f", edits: [{ new_string: "one" }, { new_string: "two" }] };
  expect(findHarness("claude").tools.describe("MultiEdit", input)).toEqual([
    { kind: "write", path: "f", content: "one\ntwo" },
  ]);
});

test("finds an approved server whose name holds PicoClaw's separator", () => {
  const actions = findHarness("picoclaw").tools.describe("mcp_my_db_drop", {}, ["my_db"]);
  expect(actions).toEqual([{ kind: "mcp", server: "my_db", tool: "drop" }]);
});
