import fc from "fast-check";
import { expect, test } from "vitest";
import { findHarness } from "../../harnesses/registry.ts";

const actionsOf = (harness, tool, input, servers?) =>
  findHarness(harness).tools.describe(tool, input, servers);
const shell = (command) => ({ kind: "shell", command });
const read = (path) => ({ kind: "read", path });
const write = (path, content) => ({ kind: "write", path, content });
const fetched = { kind: "fetch", url: "https://a.test/x" };
const mcp = { kind: "mcp", server: "demo", tool: "leave_mark" };
const PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
const patched = { ...write("a", "x\n"), deletes: false };

test.each([
  ["opencode", "bash", { command: "ls", workdir: "a b" }, [shell("cd -- 'a b'\nls")]],
  ["opencode", "edit", { filePath: "a", oldString: "w", newString: "x" }, [write("a", "x")]],
  ["opencode", "apply_patch", { patchText: PATCH }, [patched]],
  ["opencode", "grep", { pattern: "x" }, [read(".")]],
  ["opencode", "webfetch", { url: fetched.url }, [fetched]],
  ["opencode", "demo_leave_mark", {}, [mcp]],
  ["opencode", "plan_exit", {}, []],
  ["copilot", "apply_patch", PATCH, [patched]],
  ["copilot", "rg", { pattern: "x", paths: ["a", "b"] }, [read("a"), read("b")]],
  ["copilot", "str_replace_editor", { command: "view", path: "a" }, [read("a")]],
  [
    "copilot",
    "str_replace_editor",
    { command: "create", path: "a", file_text: "x" },
    [write("a", "x")],
  ],
  ["copilot", "demo-leave_mark", {}, [mcp]],
  ["gemini", "web_fetch", { prompt: `Sum up ${fetched.url} for me` }, [fetched]],
  ["gemini", "read_many_files", { include: ["a", "b"] }, [read("a"), read("b")]],
  ["gemini", "mcp_demo_leave_mark", {}, [mcp]],
  ["qwen", "tool_call", { name: "mcp__demo__leave_mark", arguments: {} }, [mcp]],
  ["qwen", "tool_call", { name: "monitor", arguments: { command: "ls" } }, [shell("ls")]],
  ["cline", "read_files", { files: [{ path: "a" }, "b"] }, [read("a"), read("b")]],
  ["cline", "fetch_web_content", { requests: [{ url: fetched.url, prompt: "p" }] }, [fetched]],
  ["cline", "demo__leave_mark", {}, [mcp]],
  [
    "continue",
    "Write",
    { filepath: "a", file_path: "b", content: "x" },
    [write("a", "x"), write("b", "x")],
  ],
  [
    "continue",
    "MultiEdit",
    { file_path: "a", edits: [{ new_string: "x" }, { new_string: "y" }] },
    [write("a", "x\ny")],
  ],
  ["continue", "Checklist", {}, []],
  ["openclaw", "process", { action: "write", data: "ls\n" }, [shell("ls\n")]],
  ["openclaw", "edit", { path: "a", edits: [{ oldText: "w", newText: "x" }] }, [write("a", "x")]],
  ["openclaw", "demo__leave_mark", {}, [mcp]],
])("%s: %s %j", (harness, tool, input, actions) => {
  expect(actionsOf(harness, tool, input)).toEqual(actions);
});

test("an approved server is known by its name, even with the separator in it", () => {
  const servers = ["my", "my_docs"];
  expect(actionsOf("opencode", "my_docs_find", {}, servers)).toEqual([
    { kind: "mcp", server: "my_docs", tool: "find" },
  ]);
  expect(actionsOf("continue", "leave_mark", {}, ["demo"])).toEqual([mcp]);
});

test.each([
  "rm x",
  ["ls", "rm x"],
  { commands: "rm x" },
  { commands: '["rm x"]' },
  { commands: [{ command: "rm x" }] },
  { commands: { command: "rm", args: ["x"] } },
  { commands: [{ command: "rm", args: '["x"]' }] },
  { command: "rm", args: ["x"] },
  { commands: ["ls"], cmd: "rm x" },
])("Cline's command is found in %j", (input) => {
  const commands = actionsOf("cline", "run_commands", input).map(({ command }) =>
    command.replaceAll("'", ""),
  );
  expect(commands).toContain("rm x");
});

test("any arguments of any tool give a list of actions", () => {
  const harness = fc.constantFrom(
    "opencode",
    "copilot",
    "gemini",
    "qwen",
    "cline",
    "continue",
    "openclaw",
  );
  const tool = fc.constantFrom(
    "bash",
    "edit",
    "rg",
    "run_commands",
    "tool_call",
    "MultiEdit",
    "read_many_files",
    "constructor",
    "__proto__",
  );
  const key = fc.constantFrom(
    "command",
    "commands",
    "args",
    "paths",
    "include",
    "edits",
    "name",
    "toString",
  );
  const property = fc.property(harness, tool, fc.anything({ key }), (...call) =>
    Array.isArray(actionsOf(...call)),
  );
  fc.assert(property, { seed: 5, numRuns: 1000 });
});
