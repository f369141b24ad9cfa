import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";

test("two agents at once get their own postures, and their alerts are attributed to them", async () => {
  const home = scratch({
    "config.yaml": "guardrail: { connectors: { codex: { mode: observe } } }",
  });
  // The evidence of the other tests saves a check here.
  if (existsSync(join(SHARED_HOME, "evidence")))
    cpSync(join(SHARED_HOME, "evidence"), join(home, "evidence"), { recursive: true });
  const sandbox = sandboxAt(home);
  const [claude, codex] = await Promise.all(
    ["claude", "codex"].map(async (agent) => {
      const project = scratch();
      const prompt = "$ touch allowed\n$ touch risky && chmod 777 risky";
      const { exitCode, stderr } = await sandbox(["run", agent, project, "--mock", "-p", prompt]);
      return { exitCode, stderr, files: readdirSync(project) };
    }),
  );
  expect(claude).toEqual({
    exitCode: 0,
    files: ["allowed"],
    stderr: expect.stringContaining("2 tool calls, 1 blocked"),
  });
  expect(codex).toEqual({
    exitCode: 0,
    files: ["allowed", "risky"],
    stderr: expect.stringContaining("2 tool calls, 1 flagged"),
  });

  const alerts = JSON.parse((await sandbox(["alerts", "--json"])).stdout);
  expect(alerts.toSorted((a, b) => a.harness.localeCompare(b.harness))).toMatchObject([
    { harness: "claudecode", rule: "files.world-writable", raw: "ask", verdict: "block" },
    { harness: "codex", rule: "files.world-writable", raw: "ask", verdict: "alert" },
  ]);
});
