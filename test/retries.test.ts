import { readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";
import { expect, inject, test } from "vitest";
import { packagePath } from "../common/paths.ts";
import config from "../vitest.config.ts";
import { scratch } from "./support/cli.ts";

test.each(inject("retried"))("the retried name %j is that of an end-to-end test", (name) => {
  const sources = readdirSync(packagePath("test/e2e"))
    .filter((file) => file.endsWith(".test.ts"))
    .map((file) => readFileSync(packagePath("test/e2e", file), "utf8"));
  expect(sources.some((source) => source.includes(name))).toBe(true);
});

test("an end-to-end test that fails once is retried only if it is named", async () => {
  const { setupFiles, provide, retry } = config.test.projects[1].test;
  const test = { globals: true, setupFiles: packagePath(setupFiles), provide, retry };
  const root = scratch({
    "vitest.config.mjs": `export default ${JSON.stringify({ test })}`,
    "flaky.test.js": `
      const failOnce = (tries = 0) => () => expect(++tries).toBe(2);
      describe("nested", () => test(${JSON.stringify(provide.retried[0])}, failOnce()));
      test("never holds the key", failOnce());`,
  });
  const args = ["run", "--root", root, "--reporter=json"];
  const { stdout } = await execa("vitest", args, { preferLocal: true, reject: false });
  const [{ assertionResults }] = JSON.parse(stdout).testResults;
  expect(assertionResults.map(({ status }) => status)).toEqual(["passed", "failed"]);
});
