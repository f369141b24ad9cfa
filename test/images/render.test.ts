import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxAt, scratch } from "../support/cli.ts";

test("a rendered base starts from Debian's own image, and no other agent's files are left to get in", async () => {
  const [out, sandbox] = [scratch(), sandboxAt()];
  const render = (harness) => sandbox(["image", "render", harness, "--out", out]);
  expect((await render("codex")).exitCode).toBe(0);
  expect((await render("codex")).exitCode).toBe(0);
  expect(readFileSync(join(out, "base/Dockerfile"), "utf8")).toMatch(/^FROM debian:trixie-slim\n/);
  expect(await render("claudecode")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("etc/codex"),
  });
});
