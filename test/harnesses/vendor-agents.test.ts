import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findHarness } from "../../harnesses/registry.ts";
import { describeByArgumentNames } from "../../harnesses/shared/usual-tools.ts";
import { parseRule } from "../../network/rule.ts";
import { vendorAccess } from "../../sandbox/run/model-access.ts";

const shell = (command) => ({ kind: "shell", command });
const write = (path, content) => expect.objectContaining({ kind: "write", path, content });
const read = (path) => ({ kind: "read", path });
const mcp = (server, tool) => ({ kind: "mcp", server, tool });

test.each([
  ["kiro", "shell", { command: "ls", working_dir: "/a b" }, [shell("cd -- '/a b'\nls")]],
  ["kiro", "write", { command: "create", path: "a", content: "x" }, [write("a", "x")]],
  [
    "kiro",
    "read",
    { operations: [{ mode: "Line", path: "a" }, { path: "b" }] },
    [read("a"), read("b")],
  ],
  ["kiro", "@git/status", {}, [mcp("git", "status")]],
  ["antigravity", "send_command_input", { Input: "ls\n" }, [shell("ls\n")]],
  ["antigravity", "view_file", { AbsolutePath: "/a" }, [read("/a")]],
  ["antigravity", "write_to_file", { TargetFile: "/a", CodeContent: "x" }, [write("/a", "x")]],
  [
    "antigravity",
    "multi_replace_file_content",
    {
      TargetFile: "/a",
      ReplacementChunks: [{ ReplacementContent: "x" }, { ReplacementContent: "y" }],
    },
    [write("/a", "x\ny")],
  ],
  [
    "antigravity",
    "read_url_content",
    { Url: "https://a.test" },
    [{ kind: "fetch", url: "https://a.test" }],
  ],
  ["cursor", "Shell", { command: "ls", cwd: "" }, [shell("ls")]],
  ["cursor", "Delete", { file_path: "a" }, [expect.objectContaining({ path: "a", deletes: true })]],
  ["cursor", "MCP:search", {}, [mcp("unknown", "search")]],
  ["devin", "edit", { file_path: "a", old_string: "x", new_string: "y" }, [write("a", "y")]],
  ["devin", "mcp__git__status", {}, [mcp("git", "status")]],
  ["amp", "Bash", { cmd: "ls", cwd: "/a" }, [shell("cd -- /a\nls")]],
  [
    "amp",
    "apply_patch",
    { patchText: "*** Begin Patch\n*** Add File: a\n+x" },
    [write("a", "x\n")],
  ],
  ["junie", "create", { filename: "a", content: "x" }, [write("a", "x")]],
  ["picoclaw", "exec", { action: "write", sessionId: "1", data: "ls\n" }, [shell("ls\n")]],
  ["picoclaw", "cron", { action: "add", command: "ls" }, [shell("ls")]],
  ["zeptoclaw", "git", { action: "checkout", branch: "a b" }, [shell("git checkout 'a b'")]],
  ["zeptoclaw", "read_file", { path: "a" }, [mcp("read", "file"), read("a")]],
  ["zeptoclaw", "echo", { message: "ls" }, []],
])("%s: what %s does", (name, tool, input, actions) => {
  expect(findHarness(name).tools.describe(tool, input, ["read"])).toEqual(actions);
});

test("a command is seen whatever else a call holds", () => {
  const others = fc.dictionary(
    fc.constantFrom("path", "url", "edits", "content", "input", "x"),
    fc.jsonValue(),
  );
  const property = fc.property(fc.string(), others, fc.string(), (tool, rest, command) => {
    expect(describeByArgumentNames(tool, { ...rest, command })).toContainEqual(shell(command));
    for (const value of Object.values(rest))
      expect(describeByArgumentNames(tool, value)).toBeInstanceOf(Array);
  });
  fc.assert(property, { seed: 1 });
});

describe.each([
  ["kiro", "preToolUse", { tool_name: "shell", tool_input: { command: "ls" } }],
  ["devin", "PreToolUse", { tool_name: "exec", tool_input: { command: "ls" } }],
  ["cursor", "preToolUse", { tool_name: "Shell", tool_input: { command: "ls" }, cwd: "" }],
  ["antigravity", "PreToolUse", { toolCall: { name: "run_command", args: { CommandLine: "ls" } } }],
])("%s's hooks", (name, event, payload) => {
  const { hooks, tools } = findHarness(name);

  test("read a call, and throw on anything else", () => {
    const { stage, call } = hooks.parse(event, payload);
    expect([stage, call.cwd, tools.describe(call.tool, call.input)]).toEqual([
      "before",
      undefined,
      [shell("ls")],
    ]);
    for (const junk of [null, {}, "text"]) expect(() => hooks.parse(event, junk)).toThrow();
  });

  test("turn asking and masking into a block", () => {
    const block = hooks.reply({ verdict: "block", reason: "Why." });
    expect(JSON.stringify(block)).toContain("Why.");
    expect(hooks.reply({ verdict: "ask", reason: "Why." })).toEqual(block);
    expect(hooks.reply({ verdict: "mask", reason: "Why.", input: {} })).toEqual(block);
  });
});

test.each(["kiro", "antigravity", "cursor", "devin"])(
  "%s has digests for its pin alone",
  (name) => {
    const { recipe, pin } = findHarness(name);
    const digests = ["x64", "arm64"].map(
      (architecture) => recipe.downloads(pin, architecture)[0].integrity,
    );
    expect(digests).toEqual(
      Array(2).fill(expect.stringMatching(/^(sha256-[\da-f]{64}|sha512-[\da-f]{128})$/)),
    );
    expect(digests[0]).not.toBe(digests[1]);
    expect(recipe.downloads("9.9.9", "x64")[0].integrity).toBeUndefined();
  },
);

test.each([
  ["kiro", "KIRO_API_KEY"],
  ["cursor", "CURSOR_API_KEY"],
  ["devin", "WINDSURF_API_KEY"],
  ["amp", "AMP_API_KEY"],
])("%s gets %s and no other variable, and the user is told", (name, variable) => {
  const harness = findHarness(name);
  const { env, hosts, notices } = vendorAccess(harness, {
    [variable]: "made-up\n",
    OPENAI_API_KEY: "other",
  });
  expect(env).toEqual({ [variable]: "made-up" });
  expect(hosts.map(parseRule)).not.toEqual([]);
  expect(notices).toEqual([expect.stringContaining(`${variable} itself, and can read it`)]);
  expect(() => vendorAccess(harness, { [variable]: " " })).toThrow("account");
  expect(() => vendorAccess(harness, { [variable]: "made-up" }, true)).toThrow("--mock");
});

test("an agent that uses the model proxy gets no key", () => {
  expect(vendorAccess(findHarness("antigravity"), { GEMINI_API_KEY: "made-up" }).env).toEqual({});
});
