import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadContext } from "../../../config/context.ts";
import { openGuard } from "../../../sandbox/guard/open.ts";
import { shellCall } from "../../guard/support.ts";
import { sandboxAt, scratch } from "../../support/cli.ts";
import { recordedRun } from "../../support/records.ts";

const json = async (run) => JSON.parse((await run).stdout);

function record(home, name, ...commands) {
  const context = loadContext({ SANDBOX_HOME: home });
  const run = recordedRun(context.paths.state, { name: `${name}-1`, harness: name });
  const guard = openGuard(context, {
    harness: { name },
    project: "/work/project",
    abilities: { ask: false, mask: false },
    emit: (event) => run.emit(event),
  });
  for (const call of commands.map((command) => shellCall(command))) {
    if (guard.judge(call).verdict === "allow") guard.observe(call, "done");
  }
  run.close(0, { forget: false });
}

test("policy test --jsonl answers every line in order, with each line's folder as the project", async () => {
  const cases = [
    { command: "rm -rf /srv/a/x", cwd: "/srv/a" },
    { command: "rm -rf /srv/a/x", cwd: "/srv/b" },
    "oops",
    { command: "rm -rf ~" },
  ];
  const input = `\uFEFF${cases.map((item) => JSON.stringify(item)).join("\r\n")}\r\n\r\n`;
  const { stdout, stderr, exitCode } = await sandboxAt()(["policy", "test", "--jsonl"], { input });
  expect(stdout.split("\n").map((line) => JSON.parse(line))).toEqual([
    { verdict: "allow" },
    { verdict: "ask", rule: "files.delete-outside", severity: "HIGH" },
    { verdict: "block", rule: "input.unreadable", severity: "CRITICAL" },
    { verdict: "block", rule: "files.wipe-home", severity: "CRITICAL" },
  ]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("Line 3")]);
});

test("policy disable turns one rule off for one harness", async () => {
  const sandbox = sandboxAt();
  const verdict = async (name) =>
    (await json(sandbox(["policy", "test", "git push -f", "--json", "--connector", name]))).verdict;
  await sandbox(["policy", "disable", "git.force-push", "--connector", "Claude"]);
  expect([await verdict("claudecode"), await verdict("codex")]).toEqual(["allow", "block"]);
  await sandbox(["policy", "enable", "git.force-push"]);
  expect(await verdict("claudecode")).toBe("block");
  expect((await sandbox(["policy", "disable", "git.force-psh"])).stderr).toContain(
    "Did you mean git.force-push?",
  );
});

test("guardrail writes one override, or brings all into line, and keeps comments", async () => {
  const home = scratch({
    "config.yaml":
      "# mine\nguardrail:\n  connectors:\n    Claude:\n      block_message: Hi # why\n",
  });
  const sandbox = sandboxAt(home);
  await sandbox(["guardrail", "mode", "observe", "--connector", "claudecode"]);
  expect(await json(sandbox(["guardrail", "status", "--json"]))).toMatchObject({
    mode: "action",
    connectors: { claudecode: { mode: "observe", block_message: "Hi" }, codex: { mode: "action" } },
  });
  const after = await json(sandbox(["guardrail", "mode", "ACTION", "--json"]));
  expect(after.connectors.claudecode).toMatchObject({ mode: "action", block_message: "Hi" });
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toMatch(/# mine[\s\S]*# why/);
  expect((await sandbox(["guardrail", "fail-mode", "ajar"])).exitCode).toBe(2);
});

test("alerts filters by verdict, harness and sandbox, and prints no control character", async () => {
  const home = scratch();
  const sandbox = sandboxAt(home);
  expect(await json(sandbox(["alerts", "--json"]))).toEqual([]);
  record(home, "claudecode", "ls", "rm -rf / \x1b[2J\x9b");
  record(home, "codex", "git reset --hard");
  expect(await json(sandbox(["alerts", "--json"]))).toMatchObject([
    {
      harness: "claudecode",
      sandbox: "claudecode-1",
      tool: "Bash",
      verdict: "block",
      severity: "CRITICAL",
    },
    { harness: "codex", verdict: "block", raw: "ask", rule: "git.discard-changes" },
  ]);
  expect(await json(sandbox(["alerts", "--json", "--all", "--connector", "claude"]))).toHaveLength(
    2,
  );
  expect(await json(sandbox(["alerts", "--json", "--sandbox", "codex-1"]))).toHaveLength(1);
  expect((await sandbox(["alerts"])).stdout).toContain("rm -rf / \\u001b[2J\\u009b");
});

test("alerts -f prints what is appended", async () => {
  const home = scratch();
  record(home, "codex", "rm -rf /");
  const follower = sandboxAt(home)(["alerts", "-f", "--json"]);
  await once(follower.stdout, "data");
  record(home, "codex", "git push -f");
  const [chunk] = await once(follower.stdout, "data");
  follower.kill();
  expect(JSON.parse(chunk).rule).toBe("git.force-push");
});
