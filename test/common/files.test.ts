import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { publish, writeAtomically } from "../../common/files.ts";
import { packagePath } from "../../common/paths.ts";
import { scratch } from "../support/cli.ts";

test("a write that starts while another is under way does not take its draft", () => {
  const folder = scratch();
  const file = join(folder, "file");
  publish(file, (draft) => {
    writeFileSync(draft, "outer");
    writeAtomically(file, "inner");
  });
  expect(readFileSync(file, "utf8")).toBe("outer");
  expect(readdirSync(folder)).toEqual(["file"]);
});

test("threads that write one path at once all succeed, and one of them wins whole", async () => {
  const folder = scratch();
  const file = join(folder, "file");
  const outfile = join(scratch(), "files.cjs");
  const entryPoints = [packagePath("common/files.ts")];
  await build({ entryPoints, outfile, bundle: true, platform: "node" });
  const program = `
    const { outfile, file, letter } = require("node:worker_threads").workerData;
    for (let n = 0; n < 100; n++) require(outfile).writeAtomically(file, letter.repeat(50000));`;
  const workers = [..."abc"].map(
    (letter) => new Worker(program, { eval: true, workerData: { outfile, file, letter } }),
  );
  await Promise.all(workers.map((worker) => once(worker, "exit")));
  expect(readFileSync(file, "utf8")).toMatch(/^(a{50000}|b{50000}|c{50000})$/);
  expect(readdirSync(folder)).toEqual(["file"]);
});
