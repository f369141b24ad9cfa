import { expect, test } from "vitest";
import { formatHtml } from "../../cli/coverage/html.ts";
import { cellsOf, rowOf } from "../../cli/coverage/rows.ts";
import { HARNESSES } from "../../harnesses/registry.ts";
import { formatJunit } from "../../verify/formats/junit.ts";
import { formatJobSummary } from "../../verify/formats/markdown.ts";
import { unverified } from "../../verify/outcome.ts";
import { reportOn } from "../../verify/report.ts";
import { sandboxAt } from "../support/cli.ts";
import { outcome, TARGET } from "./support.ts";

const HOSTILE = '<script>alert(1)</script> | [x](y) ]]> "\x1b[2J\n# title';
const report = (...args: Parameters<typeof outcome>) =>
  reportOn(TARGET, undefined, outcome(...args));

test("JUnit is red exactly when an image is not verified", () => {
  const totals = (xml: string) =>
    /failures="(\d+)" errors="(\d+)" skipped="(\d+)"/.exec(xml)?.slice(1).join();
  expect(
    totals(formatJunit([report({ pin: "pass", ask: "unsupported", "hook-killed": "fail" })])),
  ).toBe("0,0,2");
  expect(totals(formatJunit([report({ pin: "fail" }, { status: "failed" })]))).toBe("1,0,0");
  expect(totals(formatJunit([report({ pin: "fail" }, { status: "unverified" })]))).toBe("0,1,0");
  expect(totals(formatJunit([reportOn(TARGET, undefined)]))).toBe("0,1,0");
});

test("what an agent printed stays text in every format", () => {
  const broken = unverified(HOSTILE);
  const junit = formatJunit([reportOn(TARGET, undefined, broken)]);
  expect(junit).not.toContain("<script");
  expect(junit).not.toContain("\x1b");
  expect(formatJobSummary([reportOn(TARGET, undefined, broken)])).not.toMatch(
    /[^\\][<|[]|^# title/m,
  );
  const html = formatHtml([rowOf(TARGET, broken)]);
  expect(html).toContain("&#60;script");
  expect(html).not.toMatch(/<script|src=|https?:/);
});

test("coverage shows nothing that was not measured", () => {
  expect(cellsOf([rowOf(TARGET, unverified("why"))])[1]).toEqual([
    ...["codex", TARGET.version, "hook", "not run", "-", "-", "-", "-", "-", "-", "-", "-"],
    ...["/etc/codex/requirements.toml", "why"],
  ]);
  const crashed = outcome({ "block-holds": "fail" }, { status: "unverified", tier: null });
  expect(rowOf(TARGET, crashed).capabilities.block).toBeNull();
  const measured = outcome({
    "block-holds": "pass",
    "block-mcp": "pass",
    "hook-killed": "fail",
    ask: "unsupported",
  });
  expect(rowOf(TARGET, measured).capabilities).toMatchObject({
    block: true,
    hookKilled: false,
    ask: false,
    mask: null,
    tools: ["shell", "mcp"],
  });
});

test("with no engine, coverage still lists every agent, each with a reason", async () => {
  const { stdout, exitCode } = await sandboxAt()(["coverage", "--json"], {
    env: { DOCKER_HOST: "unix:///nonexistent" },
  });
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject(
    HARNESSES.filter(({ name }) => name !== "shell").map(({ name }) => ({
      harness: name,
      status: "unverified",
      tier: null,
      reason: expect.any(String),
    })),
  );
});
