import { chmodSync, cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { scratch } from "../support/cli.ts";

test("a read-only package keeps its code cache in the state folder, and an upgrade replaces it", async () => {
  const top = scratch({ "dist/package.json": "{}" });
  const [dist, home] = [join(top, "dist"), join(top, "home")];
  cpSync(packagePath("dist/sandbox.js"), join(dist, "sandbox.js"));
  const install = (word) =>
    writeFileSync(join(dist, "cli.js"), `(function () { console.log("${word}") })`);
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
  expect([before.length, after.length, after[0] === before[0]]).toEqual([1, 1, false]);
});
