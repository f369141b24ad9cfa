import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { sandboxAt, scratch } from "../support/cli.ts";

test("a read-only package keeps its code cache in the state folder, and an upgrade replaces it", async () => {
  const top = scratch({ "dist/package.json": "{}" });
  const [dist, home] = [join(top, "dist"), join(top, "home")];
  cpSync(packagePath("dist/sandbox.js"), join(dist, "sandbox.js"));
  const install = (word) => writeFileSync(join(dist, "cli.js"), `console.log("${word}")`);
  const asUser = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
  const [program, ...args] = [...asUser, process.execPath, join(dist, "sandbox.js"), "list"];
  const run = async () => (await execa(program, args, { env: { SANDBOX_HOME: home } })).stdout;
  install("old");
  chmodSync(dist, 0o555);
  onTestFinished(() => chmodSync(dist, 0o755));
  expect([await run(), await run()]).toEqual(["old", "old"]);
  const before = readdirSync(join(home, "code"));
  install("new");
  expect(await run()).toBe("new");
  const after = readdirSync(join(home, "code"));
  expect(before).toHaveLength(1);
  expect(after).toHaveLength(1);
  expect(after).not.toEqual(before);
});

test.each([
  ["--debug", ["--debug"], {}],
  ["DEBUG", [], { DEBUG: "sandbox:*" }],
])("under %s a stack trace names the source line", async (_, flags, env) => {
  const { stderr } = await sandboxAt()(["image", "build", "no-such-agent", ...flags], { env });
  const [, line] = /harnesses\/registry\.ts:(\d+)/.exec(stderr) ?? [];
  const source = readFileSync(packagePath("harnesses/registry.ts"), "utf8").split("\n");
  expect(source[Number(line) - 1], stderr).toContain("throw usageError");
});
