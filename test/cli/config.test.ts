import { lstatSync, mkdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { locatePaths } from "../../common/paths.ts";
import { StateFolder } from "../../common/state-folder.ts";
import { loadConfig } from "../../config/context.ts";
import { editConfig } from "../../config/edit.ts";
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
])("an edit of %j takes effect and keeps the comment", async (text) => {
  const file = configWith(text);
  await editConfig(file, () => [[["guardrail", "mode"], "observe"]]);
  expect(loadConfig(file).guardrail.mode).toBe("observe");
  expect(readFileSync(file, "utf8")).toContain("# mine");
});

test("an edit that would break the file leaves it alone", async () => {
  const file = configWith("runtime: docker\n");
  await expect(editConfig(file, () => [[["runtime"], "vmware"]])).rejects.toThrow("runtime");
  expect(readFileSync(file, "utf8")).toBe("runtime: docker\n");
});

test("a symlinked file stays a symlink", async () => {
  const real = configWith("");
  const link = join(scratch(), "config.yaml");
  symlinkSync(real, link);
  await editConfig(link, () => [[["runtime"], "docker"]]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(loadConfig(real).runtime).toBe("docker");
});

test("commands that edit the file at once lose none of each other's changes", async () => {
  const home = scratch();
  const sandbox = sandboxAt(home);
  const hosts = Array.from({ length: 8 }, (_, index) => `host${index}.example.com`);
  const rules = ["git.force-push", "files.wipe-home"];
  const results = await Promise.all([
    ...hosts.map((host) => sandbox(["allow", host, "--always"])),
    ...rules.map((rule) => sandbox(["policy", "disable", rule])),
    sandbox(["guardrail", "mode", "observe"]),
  ]);
  expect(results.filter(({ failed }) => failed)).toEqual([]);
  const { network, guardrail } = loadConfig(join(home, "config.yaml"));
  expect(network.allow.sort()).toEqual(hosts);
  expect(guardrail.disabled_rules.sort()).toEqual(rules.sort());
  expect(guardrail.mode).toBe("observe");
});

test("the lock of a command that was killed does not block later edits", async () => {
  const file = configWith("");
  mkdirSync(`${file}.lock`);
  utimesSync(`${file}.lock`, 0, 0);
  await editConfig(file, () => [[["runtime"], "docker"]]);
  expect(loadConfig(file).runtime).toBe("docker");
});

test("config --json names the file and the state folder", async () => {
  const home = scratch();
  const { stdout } = await sandboxAt(home)(["config", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    configFile: join(home, "config.yaml"),
    stateDir: home,
  });
});
