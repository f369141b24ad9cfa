import { lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { locatePaths } from "../../common/paths.ts";
import { StateFolder } from "../../common/state-folder.ts";
import { editConfig, loadConfig } from "../../config/file.ts";
import { sandboxAt, scratch } from "../support/cli.ts";

const configWith = (text) => join(scratch({ "config.yaml": text }), "config.yaml");

test("XDG is followed, and SANDBOX_HOME beats it", () => {
  expect(locatePaths({ HOME: "/h" })).toEqual({
    configFile: "/h/.config/sandbox/config.yaml",
    state: new StateFolder("/h/.local/state/sandbox"),
  });
  expect(locatePaths({ XDG_CONFIG_HOME: "/c", XDG_STATE_HOME: "/s" })).toEqual({
    configFile: "/c/sandbox/config.yaml",
    state: new StateFolder("/s/sandbox"),
  });
  expect(locatePaths({ XDG_CONFIG_HOME: "/c", SANDBOX_HOME: "/x" })).toEqual({
    configFile: "/x/config.yaml",
    state: new StateFolder("/x"),
  });
});

test("a relative XDG folder is ignored", () => {
  expect(locatePaths({ HOME: "/h", XDG_CONFIG_HOME: ".", XDG_STATE_HOME: "s" })).toEqual(
    locatePaths({ HOME: "/h" }),
  );
});

test("config prints the settings in force, in a form that reads back the same", async () => {
  const text = "run: { memory: 1g }\nguardrail: { connectors: { codex: { mode: observe } } }";
  const sandbox = sandboxAt(scratch({ "config.yaml": text }));
  const { config } = JSON.parse((await sandbox(["config", "--json"])).stdout);
  expect(config).toMatchObject({
    run: { memory: 2 ** 30, pids: 4096 },
    guardrail: { mode: "action", connectors: { codex: { mode: "observe" } } },
  });
  expect(loadConfig(configWith((await sandbox(["config"])).stdout))).toEqual(config);
});

test("a byte-order mark changes nothing", () => {
  expect(loadConfig(configWith("\uFEFFruntime: Docker\r\n")).runtime).toBe("docker");
});

test.each([
  "# mine\n",
  "# mine\nguardrail:\n",
  "Guardrail: # mine\n  Mode: action\n",
  "\uFEFFguardrail:\r\n  mode: action # mine\r\n",
])("an edit of %j takes effect and keeps the comment", (text) => {
  const file = configWith(text);
  editConfig(file, [[["guardrail", "mode"], "observe"]]);
  expect(loadConfig(file).guardrail.mode).toBe("observe");
  expect(readFileSync(file, "utf8")).toContain("# mine");
});

test("an edit that would break the file leaves it alone", () => {
  const file = configWith("runtime: docker\n");
  expect(() => editConfig(file, [[["runtime"], "vmware"]])).toThrow("runtime");
  expect(readFileSync(file, "utf8")).toBe("runtime: docker\n");
});

test("a symlinked file stays a symlink", () => {
  const real = configWith("");
  const link = join(scratch(), "config.yaml");
  symlinkSync(real, link);
  editConfig(link, [[["runtime"], "docker"]]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(loadConfig(real).runtime).toBe("docker");
});
