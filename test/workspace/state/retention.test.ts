import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { awayFile, listRuns } from "../../../workspace/state/records.ts";
import { dropRun, pruneRuns, trimRuns } from "../../../workspace/state/retention.ts";
import { fingerprint, project } from "../../support/workspace.ts";

const storedKiB = (host) => Number.parseInt(host.sh("du -sk ../state"), 10);
const names = (host) => listRuns(host.stateDir).map(({ name }) => name);

test("runs share what has not changed", async () => {
  const host = project("head -c 4000000 /dev/urandom > big");
  for (let count = 0; count < 4; count++) await host.run(`echo ${count} > small; touch big`);
  expect(storedKiB(host)).toBeLessThan(4500);
});

test("old runs go by number and by size, but never unapplied work", async () => {
  const host = project("touch f");
  await host.run("echo work > f", { name: "held", copy: true });
  for (const name of "abcde") await host.run("head -c 1000000 /dev/urandom > f", { name });
  await trimRuns(host.stateDir, host.path, 2 ** 40, {
    records: 40,
    snapshots: 4,
    copies: 3,
    extraBytes: 2 ** 30,
  });
  expect(names(host)).toEqual(["e", "d", "c", "b", "held"]);
  await trimRuns(host.stateDir, host.path, 2 ** 40, {
    records: 40,
    snapshots: 4,
    copies: 3,
    extraBytes: 1_500_000,
  });
  expect(names(host)).toEqual(["e", "d", "held"]);
  expect(storedKiB(host)).toBeLessThan(2300);
  expect(await host.cli(["undo", "d", "--yes"])).toMatchObject({ exitCode: 0 });
  expect((await host.cli(["diff", "held"])).stdout).toContain("+work");
});

test("a project's runs are bounded without being asked", async () => {
  const host = project("");
  for (let count = 0; count < 30; count++) await host.run(`echo ${count} > f`);
  expect(names(host).length).toBeLessThanOrEqual(25);
  for (let count = 0; count < 5; count++) await host.run("true", { copy: true });
  expect(host.sh("ls ../state/workspaces/projects/*/copies | wc -l")).toBe("3");
});

test("dropping and pruning spare unapplied work and a run that is going", async () => {
  const host = project();
  await host.run("git commit -q --allow-empty -m x", { name: "held", copy: true });
  await host.run("git status", { name: "idle", copy: true });
  const going = await host.open({ name: "going" });
  await going.ready;
  const [live, , held] = listRuns(host.stateDir);
  await expect(dropRun(host.stateDir, live, true)).rejects.toThrow("still running");
  await expect(dropRun(host.stateDir, held)).rejects.toThrow("never applied");
  expect(await pruneRuns(host.stateDir, { dryRun: true })).toMatchObject({
    dropped: [{ name: "idle" }],
    kept: [{ name: "held" }],
  });
  await pruneRuns(host.stateDir);
  expect(names(host)).toEqual(["going", "held"]);
  await going.close();
  await pruneRuns(host.stateDir, { force: true });
  expect(host.sh("find ../state -type f -size +0")).toBe("");
});

test("work that is still in a remote sandbox is neither pruned nor taken for no work", async () => {
  const host = project();
  await host.run("true", { copy: true });
  writeFileSync(awayFile(host.stateDir, listRuns(host.stateDir)[0]), "");
  expect((await pruneRuns(host.stateDir)).dropped).toEqual([]);
  expect(await host.cli(["apply"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("sandbox stop one"),
  });
});

test("a preview writes nothing, and an undo does not trim its own target", async () => {
  const host = project("echo thesis > notes");
  await host.run("rm notes", { name: "accident" });
  for (let count = 0; count < 24; count++) await host.run(`echo ${count} > f`);
  const stored = fingerprint(host.stateDir);
  await host.cli(["undo", "accident", "--dry-run"]);
  await host.cli(["undo", "accident"]);
  await host.cli(["diff", "accident"]);
  expect(fingerprint(host.stateDir)).toEqual(stored);
  await host.cli(["undo", "accident", "--yes"]);
  expect(host.sh("cat notes")).toBe("thesis");
  expect(names(host).length).toBeLessThan(25);
  expect(names(host)).toContain("accident");
});
