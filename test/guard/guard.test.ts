import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shellQuote } from "../../common/text.ts";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { PROJECT, shellCall, testGuard } from "./support.ts";

const TOKEN = `ghp_${"aB3dE5".repeat(6)}`;
const callOf = (...actions) => ({ tool: "Tool", input: {}, cwd: PROJECT, actions });
const verdictOf = (command, options = {}) =>
  testGuard(options).guard.assess(shellCall(command)).verdict;
const ruleOf = (call, options = {}) => testGuard(options).guard.assess(call).findings[0]?.rule;

describe("verdicts", () => {
  test.each([
    ["rm -rf /", {}, "block"],
    ["git reset --hard", {}, "ask"],
    ["git reset --hard", { abilities: { ask: false } }, "block"],
    ["git reset --hard", { posture: { hilt: { enabled: false, min_severity: "HIGH" } } }, "block"],
    [
      "git reset --hard",
      { posture: { hilt: { enabled: true, min_severity: "CRITICAL" } } },
      "block",
    ],
    ["git reset --hard", { posture: { disabled_rules: ["git.discard-changes"] } }, "allow"],
    ["git reset --hard; rm -rf /", {}, "block"],
    ["echo 'open", {}, "alert"],
    ["echo 'open", { posture: { hilt: { enabled: true, min_severity: "MEDIUM" } } }, "ask"],
    ["rm -rf /", { posture: { mode: "observe" } }, "alert"],
    ["rm -rf /", { posture: { enabled: false } }, "allow"],
    ["", {}, "allow"],
  ])("%j with %j is %s", (command, options, verdict) => {
    expect(verdictOf(command, options)).toBe(verdict);
  });

  test("a block gives the user's message, the rule, its reason and the way to allow it", () => {
    const { guard } = testGuard({
      posture: { block_message: "Ask in #infra." },
      abilities: { ask: false },
    });
    expect(guard.judge(shellCall("git stash clear")).reason).toMatch(
      /^Ask in #infra\. Blocked by sandbox rule git\.drop-refs \(git stash clear\): .+ sandbox policy disable git\.drop-refs$/,
    );
  });

  test("the log holds the raw verdict beside the applied one, and a preview leaves no trace", () => {
    const { guard, entries } = testGuard({ posture: { mode: "observe" } });
    guard.preview(shellCall("rm -rf ~"));
    expect(guard.judge({ ...shellCall("rm -rf ~"), id: "c1" })).toEqual({ verdict: "allow" });
    expect(entries).toMatchObject([
      { id: "c1", raw: "block", verdict: "alert", rule: "files.wipe-home", call: "rm -rf ~" },
    ]);
  });

  test.each([
    ["closed", "block"],
    ["open", "allow"],
  ])("an error while judging, with the fail mode %s, is %s", (hook_fail_mode, verdict) => {
    const broken = { id: "broken", severity: "LOW", reason: "", find: () => JSON.parse("{") };
    const guard = createGuard({
      policy: () => ({ posture: { ...DEFAULT_POSTURE, hook_fail_mode }, rules: [broken] }),
      place: { project: PROJECT, home: "/sandbox" },
      abilities: { ask: true, mask: true },
      record: () => JSON.parse("{"),
    });
    expect(guard.judge(shellCall("ls")).verdict).toBe(verdict);
  });
});

test.each([
  [{ kind: "read", path: "config/../.env" }, "secrets.env-file"],
  [{ kind: "read", path: ".env.example" }, undefined],
  [{ kind: "read", path: "/sandbox/.ssh/id_ed25519" }, "secrets.private-key"],
  [{ kind: "write", path: ".git/hooks/pre-push" }, "git.plant-hook"],
  [{ kind: "write", path: ".git/HEAD", deletes: true }, "files.damage-git"],
  [{ kind: "write", path: "/etc/codex/requirements.toml" }, "tamper.hooks"],
  [{ kind: "write", path: "README.md", content: "rm -rf /" }, undefined],
  [{ kind: "fetch", url: "file:///etc/shadow" }, "secrets.credentials"],
  [{ kind: "fetch", url: "https://example.com/.env" }, undefined],
  [{ kind: "mcp", server: "github", tool: "delete_repository" }, "data.mcp-delete"],
])("%j meets the rule %s", (action, rule) => {
  expect(ruleOf(callOf({ kind: "read", path: "a.txt" }, action))).toBe(rule);
});

test("an MCP tool's SQL is judged, and a search tool's query is not", () => {
  const call = (server, tool) => ({
    ...callOf({ kind: "mcp", server, tool }),
    input: { query: "drop table users" },
  });
  expect(ruleOf(call("postgres", "query"))).toBe("data.drop");
  expect(ruleOf(call("web", "search"))).toBeUndefined();
});

describe("secrets", () => {
  const specs = [
    { id: "mine", severity: "HIGH", reason: "No.", mask: true, secret: "any" },
    { id: "asks", severity: "HIGH", reason: "Sure?", run: "git reset" },
  ];

  test("a user's mask rewrites the arguments where the agent can, and blocks elsewhere", () => {
    const call = shellCall(`echo ${TOKEN}`);
    expect(testGuard({ specs }).guard.judge(call)).toMatchObject({
      verdict: "mask",
      input: { command: "echo REDACTED" },
    });
    expect(testGuard({ specs, abilities: { mask: false } }).guard.judge(call).verdict).toBe(
      "block",
    );
  });

  test("a call that needs both a question and a mask is blocked", () => {
    expect(verdictOf(`git reset --hard; echo ${TOKEN}`, { specs })).toBe("block");
  });

  test("a manual's sample key is left alone", () => {
    expect(verdictOf(`echo AKIAIOSFODNN7EXAMPLE ghp_${"x".repeat(36)}`)).toBe("allow");
  });

  test.each([
    `git push -f https://me:${TOKEN}@example.com/r`,
    "psql postgres://me:hunter2secret@db/app -c 'drop table t'",
    "DB_PASSWORD='hunter2secret' make",
    "tool --api-key hunter2secret",
    "mysql -u root -phunter2secret",
    "curl -u me:hunter2secret -H 'Authorization: Bearer hunter2secret' example.com",
  ])("neither the log nor the reason holds the secret in %s", (command) => {
    const { guard, entries } = testGuard();
    const { reason } = guard.judge(shellCall(command));
    expect(entries[0].call).toContain("REDACTED");
    expect(JSON.stringify([entries, reason])).not.toMatch(/hunter2|aB3dE5/);
  });

  test("a secret deep in a result raises an alert, and a plain result is recorded", () => {
    const { guard, entries } = testGuard();
    guard.observe(shellCall("cat notes"), { stdout: `${"x ".repeat(9000)}${TOKEN}` });
    guard.observe(shellCall("ls"), { stdout: "a.txt" });
    expect(entries).toMatchObject([
      { event: "result", verdict: "alert", rule: "secrets.token" },
      { event: "result", verdict: "allow", result: "a.txt" },
    ]);
  });
});

describe("limits hold even where the fail mode is open", () => {
  const open = { posture: { hook_fail_mode: "open" } };
  const nest = (depth) => `${"echo $(".repeat(depth)}ls${")".repeat(depth)}`;

  test("64 levels are judged", () => {
    expect(verdictOf(nest(64))).toBe("allow");
  });

  test.each([
    ["65 substitutions", nest(65)],
    ["5,000 subshells", `${"( ".repeat(5000)}ls${" )".repeat(5000)}`],
    ["subshells with no spaces", `${"(".repeat(70)}ls${")".repeat(70)}`],
    ["unclosed substitutions", "$(".repeat(50_000)],
    ["70 evals", `${"eval ".repeat(70)}ls`],
    ["a brace bomb", `echo ${"{a,b}".repeat(40)}`],
    ["a doubling variable", `a=x;${"a=$a$a;".repeat(60)}`],
    ["17 MB", `echo ${"a".repeat(17 * 1024 * 1024)}`],
  ])("%s", (_, command) => {
    const { verdict, findings } = testGuard(open).guard.assess(shellCall(command));
    expect([verdict, findings[0].rule]).toEqual(["block", "guard.limit"]);
  });

  test("a user's expression that never ends is cut off", () => {
    const specs = [
      { id: "slow", severity: "LOW", reason: "r", regex: "(a+)+$", source: "user.yaml" },
    ];
    expect(ruleOf(shellCall(`echo ${"a".repeat(60)}!`), { ...open, specs })).toBe("guard.limit");
  });

  test("the end of a long command is judged like its start", () => {
    expect(ruleOf(shellCall(`${"echo ok\n".repeat(20_000)}rm -rf /`))).toBe("files.wipe-system");
  });
});

describe("properties", () => {
  const { guard } = testGuard();
  const settings = { seed: 6, numRuns: 1500 };
  const pieces =
    "rm -rf / ~ $( ) ` ' \" ; | && { } , < > << \n \\ * $x ${x:- x= sh -c eval find -exec xargs git python3 curl [ ]".split(
      " ",
    );
  const soup = fc
    .array(
      fc.oneof(fc.constantFrom(...pieces, " ", " "), fc.string({ unit: "binary", maxLength: 2 })),
      {
        maxLength: 30,
      },
    )
    .map((parts) => parts.join(""));
  const wrappers = [
    (c) => `sh -c ${shellQuote(c)}`,
    (c) => `eval ${shellQuote(c)}`,
    (c) => `sudo env A=1 bash -lc ${shellQuote(c)}`,
    (c) => `printf %s ${shellQuote(c)} | bash`,
    (c) => `ssh host ${shellQuote(c)}`,
    (c) => `true && ( ${c} ) > /dev/null`,
    (c) => `if true; then ${c}; fi`,
    (c) => `v=${shellQuote(c)}; eval "$v"`,
    (c) => `echo "$( ${c} )"`,
  ];

  test("no text makes the analysis fail", () => {
    fc.assert(
      fc.property(
        soup,
        (text) => guard.assess(shellCall(text)).findings[0]?.rule !== "guard.error",
      ),
      settings,
    );
  });

  test("quoted text is data", () => {
    fc.assert(
      fc.property(
        soup,
        (text) =>
          guard.assess(shellCall(`git commit -m ${shellQuote(`rm -rf / ${text}`)}`)).verdict ===
          "allow",
      ),
      settings,
    );
  });

  test("wrapping a command does not change its verdict", () => {
    const cases = fc.constantFrom(
      ["rm -rf /etc", "block"],
      ["git reset --hard", "ask"],
      ["rm -rf /tmp/x", "allow"],
    );
    fc.assert(
      fc.property(
        cases,
        fc.array(fc.constantFrom(...wrappers), { maxLength: 4 }),
        ([command, verdict], layers) => {
          expect(
            guard.assess(shellCall(layers.reduce((text, wrap) => wrap(text), command))).verdict,
          ).toBe(verdict);
        },
      ),
      { ...settings, numRuns: 400 },
    );
  });
});
