import { readFileSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { scratch } from "../support/cli.ts";

const shell = (command) => ({ kind: "shell", command });
const write = (path, content, rest = {}) => ({ kind: "write", path, content, ...rest });
const poke = { kind: "mcp", server: "my_srv", tool: "poke" };
const read = (...path) => readFileSync(packagePath(...path), "utf8");

function launch(name, options = {}) {
  const harness = findHarness(name);
  const defaults = { version: harness.pin, project: "/p", headless: true, safe: false, args: [] };
  return harness.launch({ ...defaults, provider: harness.providers[0], ...options });
}

// The payloads are those that the pinned agents sent, by event and tool.
test.each([
  ["hermes", "before terminal", shell("cd sub"), "/tmp/p"],
  ["hermes", "before write_file", write("a", "DENY"), "/tmp/p/sub"],
  ["hermes", "before mcp__my_srv__poke", poke, "/tmp/p"],
  ["hermes", "after terminal", shell("cd sub"), "/tmp/p/sub"],
  ["openhands", "before terminal", shell("cd sub"), "/tmp/p"],
  ["openhands", "before file_editor", write("/tmp/p/a", "DENY"), "/tmp/p/sub"],
  ["omnigent", "before sys_os_write", write("a", "DENY"), undefined],
  ["omnigent", "before sys_os_edit", write("f", "two"), undefined],
  ["omnigent", "after my_srv__poke", poke, undefined],
  ["vibe", "pre_tool file_system.bash", shell("echo hi"), "/tmp/p"],
  ["vibe", "pre_tool file_system.edit", write("f", "two"), "/tmp/p"],
  ["vibe", "pre_tool mcp_my_srv.poke", poke, "/tmp/p"],
  ["vibe", "pre_tool process.start", shell("cat"), "/tmp/p"],
  ["vibe", "post_tool file_system.bash", shell("echo hi"), "/tmp/p"],
])("%s: %s", (name, key, action, cwd) => {
  const { hooks, tools } = findHarness(name);
  const { stage, call } = hooks.parse(
    key.split(" ")[0],
    JSON.parse(read(`test/harnesses/captured/${name}.json`))[key],
  );
  expect([stage, call.cwd]).toEqual([/^(before|pre)/.test(key) ? "before" : "after", cwd]);
  expect(tools.describe(call.tool, call.input)).toEqual([action]);
});

test.each([
  ["hermes", "process", { action: "submit", data: "rm a" }, [shell("rm a")]],
  ["hermes", "process", { action: "poll" }, []],
  [
    "hermes",
    "patch",
    { mode: "patch", patch: "***Add  File:a\n+x\n*** Move File: b->c" },
    [
      write("a", "x\n", { deletes: false }),
      write("b", "", { deletes: true }),
      write("c", "", { deletes: false }),
    ],
  ],
  ["openhands", "file_editor", { command: "view", path: "/a" }, [{ kind: "read", path: "/a" }]],
  ["vibe", "bash", { command: "ls" }, [shell("ls")]],
  ["vibe", "process.write", { bytesBase64: btoa("rm a") }, [shell("rm a")]],
])("%s describes %s with %j", (name, tool, input, actions) => {
  expect(findHarness(name).tools.describe(tool, input)).toEqual(actions);
});

test("Vibe denies a call that it cannot ask about", () => {
  const { stdout } = findHarness("vibe").hooks.reply({ verdict: "ask", reason: "why" });
  expect(JSON.parse(stdout)).toEqual({ decision: "deny", reason: "why" });
});

test("OpenHands refuses --safe where it would approve every call", () => {
  expect(() => launch("openhands", { safe: true })).toThrow(/approves every call/);
});

describe.each(["hermes", "openhands", "omnigent", "vibe"])("%s", (name) => {
  test("its prompt is no argument, and --safe and --model reach it", () => {
    expect(launch(name, { prompt: "--help" }).args).not.toContain("--help");
    expect(launch(name, { headless: false, safe: true })).not.toEqual(
      launch(name, { headless: false }),
    );
    expect(JSON.stringify(launch(name, { model: "my-model" }).env)).toContain("my-model");
  });

  test("its lock has the pin, a digest for each package, and no host", () => {
    const lock = read("harnesses", name, "install/lock.txt");
    expect(lock).toMatch(new RegExp(`^\\S*${name}\\S*==${findHarness(name).pin} `, "m"));
    expect(lock.split(/\n(?=\w)/).filter((entry) => !/^#|--hash=sha256:/.test(entry))).toEqual([]);
    expect(lock).not.toContain("://");
  });
});

describe("the shared Python module", () => {
  const python = (folder, ...args) =>
    execa("python3", ["-B", ...args], {
      cwd: folder,
      env: { PYTHONPATH: packagePath("harnesses/shared/python") },
      reject: false,
    });

  test("blocks a call when the hook cannot answer", async () => {
    const { stdout } = await python(
      scratch(),
      "-c",
      "import sandbox_guard as g; print(g.judge(tool='a')['verdict'])",
    );
    expect(stdout).toBe("block");
  });

  test("fails an import whose change no longer fits", async () => {
    const code =
      "import sandbox_guard as g; g.on_import('agent')(lambda m: m.renamed); import agent; print('started')";
    const { stdout, stderr } = await python(scratch({ "agent.py": "" }), "-c", code);
    expect([stdout, stderr]).toEqual(["", expect.stringContaining("renamed")]);
  });

  test("passes on a prompt that is too long for an argument", async () => {
    const agent = `${scratch({ agent: "import sys; print(len(sys.argv[1]))" })}/agent`;
    const options = { input: "é".repeat(200_000), env: { SANDBOX_PROMPT_FLAG: "--task" } };
    const { stdout } = await execa(
      "python3",
      ["-I", packagePath("harnesses/shared/python/start.py"), agent],
      options,
    );
    expect(stdout).toBe("200007");
  });
});
