import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadContext } from "../../config/context.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { openGuard } from "../../sandbox/guard/open.ts";
import { describeVerdicts } from "../../sandbox/state/activity.ts";
import { shellCall } from "../guard/support.ts";
import { scratch } from "../support/cli.ts";
import { recordedRun } from "../support/records.ts";

const PACK = { "config.yaml": "guardrail: { rule_pack_dir: pack }" };
const rule = (program) =>
  `rules: [{ id: no-${program}, severity: critical, reason: No., run: ${program} }]`;

function open(home, { project = scratch(), harness = "claude" } = {}) {
  const context = loadContext({ SANDBOX_HOME: home });
  const run = recordedRun(context.paths.state, { name: harness });
  const guard = openGuard(context, {
    harness: findHarness(harness),
    project,
    abilities: { ask: true, mask: true },
    emit: (event) => run.emit(event),
  });
  return { run, verdict: (command) => guard.judge(shellCall(command, project)).verdict };
}

test("two harnesses get their own postures, by alias and in any case, and edits reach them", () => {
  const home = scratch({
    "config.yaml": "guardrail: { connectors: { Claude: { mode: observe } } }",
  });
  const guards = [open(home), open(home, { harness: "codex" })];
  expect(guards.map(({ verdict }) => verdict("rm -rf /"))).toEqual(["allow", "block"]);
  writeFileSync(
    join(home, "config.yaml"),
    "guardrail: { connectors: { codex: { enabled: false } } }",
  );
  expect(guards.map(({ verdict }) => verdict("rm -rf /"))).toEqual(["block", "allow"]);
  expect(describeVerdicts(guards[0].run.record.activity, "box")).toBe(
    "Guard: 2 tool calls, 1 blocked, 1 flagged. See: sandbox alerts --sandbox box",
  );
});

test("an edit made after the configuration was first read is in force from the first call", () => {
  const home = scratch({ "config.yaml": "guardrail: { mode: observe }" });
  const context = loadContext({ SANDBOX_HOME: home });
  writeFileSync(join(home, "config.yaml"), "guardrail: { mode: action }");
  const abilities = { ask: false, mask: false };
  const guard = openGuard(context, {
    harness: { name: "shell" },
    project: "/p",
    abilities,
    emit: vi.fn(),
  });
  expect(guard.judge(shellCall("rm -rf /", "/p")).verdict).toBe("block");
});

test("a pack adds, overrides and disables rules", () => {
  const changes =
    "rules: [{ id: git.drop-refs, severity: CRITICAL }]\r\ndisable: [git.force-push]\r\n";
  const { verdict } = open(
    scratch({
      ...PACK,
      "pack/a.yaml": rule("make"),
      "pack/B.YML": `\uFEFF${changes}`,
      "pack/c.yaml": "",
    }),
  );
  expect(["make", "git stash clear", "git push -f"].map(verdict)).toEqual([
    "block",
    "block",
    "allow",
  ]);
});

test.each([
  ["rules:\n  - id: a\n    severity: HUGE\n", /a\.yaml:3: .*severity/],
  [
    "rules:\n  - id: a\n    severity: LOW\n    reason: r\n    regex: '('\n",
    /a\.yaml:5: .*regular expression/,
  ],
  ["rules:\n  - id: a\n    severity: LOW\n    reason: r\n", /a\.yaml:2: .*needs one of/],
  ["rules:\n  - id: a\n    rnu: b\n", /a\.yaml:3: .*Did you mean "run"/],
  ["\ndisable: [git.force]", /a\.yaml:2: .*no rule has this id/],
  ["rules: [", /a\.yaml:1: bad YAML/],
])("the bad rule file %j stops the start", (text, message) => {
  expect(() => open(scratch({ ...PACK, "pack/a.yaml": text }))).toThrow(message);
});

test("a misspelt connector or a missing pack stops the start", () => {
  expect(() =>
    open(scratch({ "config.yaml": "guardrail: { connectors: { codx: { mode: action } } }" })),
  ).toThrow(/codx/);
  expect(() => open(scratch(PACK))).toThrow(/rule_pack_dir/);
});

test("a running guard keeps its last good rules, says so once, and takes the mended file", () => {
  const home = scratch({ ...PACK, "pack/a.yaml": rule("make") });
  const { verdict, run } = open(home);
  writeFileSync(join(home, "pack/a.yaml"), "rules: [");
  expect(["make", "make"].map(verdict)).toEqual(["block", "block"]);
  expect(run.events.filter(({ type }) => type === "incident")).toHaveLength(1);
  writeFileSync(join(home, "pack/a.yaml"), rule("cargo"));
  expect(["make", "cargo"].map(verdict)).toEqual(["allow", "block"]);
});

test("a project's file tightens, and neither its words nor its removal loosen", () => {
  const project = scratch({ ".sandbox/rules.yaml": rule("make") });
  const file = join(project, ".sandbox/rules.yaml");
  const { verdict } = open(scratch(), { project });
  writeFileSync(
    file,
    "disable: [git.force-push]\nrules: [{ id: files.wipe-home, severity: LOW, run: x }, { id: git.drop-refs, severity: CRITICAL }]",
  );
  const commands = ["make", "git push -f", "rm -rf ~", "git stash clear"];
  expect(commands.map(verdict)).toEqual(commands.map(() => "block"));
  rmSync(file);
  expect(commands.map(verdict)).toEqual(commands.map(() => "block"));
});

test.each([
  ["a pipe", (file) => execFileSync("mkfifo", [file])],
  ["a link", (file) => symlinkSync("/dev/zero", file)],
  ["a megabyte", (file) => writeFileSync(file, "#".repeat(1e6))],
])("%s in place of a project's file is refused", (_, make) => {
  const project = scratch();
  mkdirSync(join(project, ".sandbox"));
  make(join(project, ".sandbox/rules.yaml"));
  expect(() => open(scratch(), { project })).toThrow(/rules\.yaml: must be/);
});

test("a pack inside the project cannot be loosened while the agent runs", () => {
  const project = scratch({ "pack/a.yaml": rule("make") });
  const { verdict } = open(
    scratch({ "config.yaml": `guardrail: { rule_pack_dir: ${project}/pack }` }),
    { project },
  );
  writeFileSync(join(project, "pack/a.yaml"), "disable: [git.force-push]");
  expect(["make", "git push -f"].map(verdict)).toEqual(["block", "block"]);
});
