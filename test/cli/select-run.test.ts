import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StateFolder } from "../../common/state-folder.ts";
import { listRuns, recordFile } from "../../workspace/state/records.ts";
import { recordedRun } from "../support/records.ts";
import { project } from "../support/workspace.ts";

test("after a run with --no-snapshot, undo does not fall back on an older run unless it is named", async () => {
  const { path, stateDir, run, sh, cli } = project();
  await run("touch first");
  const facts = { name: "two", project: path, flags: { "--no-snapshot": "given" } };
  recordedRun(new StateFolder(stateDir), facts).update({ state: "stopped" });
  sh("touch second");
  const refused = await cli(["undo", "--yes"]);
  expect(refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/two, took no snapshot.*name: one/s),
  });
  expect(existsSync(join(path, "second"))).toBe(true);
  expect((await cli(["undo", "ONE", "--yes"])).exitCode).toBe(0);
  expect(existsSync(join(path, "first"))).toBe(false);
  expect((await cli(["undo", "--yes"])).exitCode).toBe(0);
  expect(existsSync(join(path, "second"))).toBe(true);
});

test("a name that is not found points at a damaged record", async () => {
  const { stateDir, run, cli } = project();
  await run("touch first", { copy: true });
  const file = recordFile(stateDir, listRuns(stateDir)[0]);
  writeFileSync(file, "");
  expect(await cli(["apply", "one"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(file),
  });
});
