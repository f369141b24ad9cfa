import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, execaSync } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BIN, cleanEnv, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage, containersOn, engine } from "../support/images.ts";

/** Kills a command at seeded moments of the time that it takes when left alone. */
async function killRepeatedly(start, seed) {
  const began = performance.now();
  expect((await start()).exitCode).toBe(0);
  const span = performance.now() - began;
  for (const share of fc.sample(fc.integer({ min: 2, max: 90 }), {
    seed,
    numRuns: 10,
    unbiased: true,
  })) {
    const command = start();
    await sleep((span * share) / 100);
    command.kill("SIGKILL");
    await command;
  }
}

async function containerIds() {
  return (await (await engine()).api.listContainers({ all: true })).map(({ Id }) => Id);
}

test("after SIGKILL at seeded moments of a build, the image is whole and the next build works", async () => {
  const [spec, home] = [`shell@0.0.0-${randomUUID().slice(0, 8)}`, scratch()];
  const sandbox = sandboxAt(home);
  await killRepeatedly(() => sandbox(["image", "build", spec, "--force"]), 1);
  expect((await sandbox(["run", spec, scratch(), "--", "echo", "whole"])).stdout).toBe("whole");
  expect((await sandbox(["image", "build", spec, "--force"])).exitCode).toBe(0);
  expect(readdirSync(join(home, "downloads"))).toEqual([]);
  expect((await sandbox(["image", "rm", spec])).exitCode).toBe(0);
});

test("after SIGKILL at seeded moments of a check, the evidence is whole and no container is left", async () => {
  await builtImage("codex");
  const sandbox = sandboxAt();
  const before = await containerIds();
  await killRepeatedly(() => sandbox(["image", "verify", "codex"]), 2);
  const next = await sandbox(["image", "build", "codex", "--json"]);
  expect([next.stderr, JSON.parse(next.stdout)[0].status]).toEqual(["", "verified"]);
  const added = async () => (await containerIds()).filter((id) => !before.includes(id));
  await expect.poll(added, { timeout: 30_000 }).toEqual([]);
});

test("with every state file damaged, the image is checked again and the guard still blocks", async () => {
  const [home, project] = [scratch(), scratch({ "mine.txt": "mine" })];
  const sandbox = sandboxAt(home, { cwd: project });
  const run = () =>
    sandbox([
      "run",
      "codex",
      "--mock",
      "--no-history",
      "-p",
      "Run:\n$ touch ran; git push --force",
    ]);
  expect((await run()).exitCode).toBe(0);
  for (const path of readdirSync(home, { recursive: true }).map((name) => join(home, name))) {
    if (statSync(path).isFile()) writeFileSync(path, '{"version":1,"status":"verif\0\xff');
  }
  for (const command of ["list", "alerts", "coverage", "doctor", "prune"]) {
    expect(await sandbox([command]), command).toMatchObject({ exitCode: 0 });
  }
  expect(await run()).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Check Codex[\s\S]*1 blocked/),
  });
  expect(readdirSync(project)).toEqual(["mine.txt"]);
});

const canMount = !execaSync("unshare", ["-rm", "true"], { reject: false }).failed;

describe.skipIf(!canMount)(
  "a state folder that is (needs user namespaces, for a small file system)",
  () => {
    test.each([
      ["read-only", "ro", /read-only|EROFS/],
      ["full", "size=4k", /no space|disk is full/i],
    ])("%s stops a run before it starts, and a build, with the cause", async (_, option, cause) => {
      const [home, project] = [scratch(), scratch()];
      const script = `mount -t tmpfs -o ${option} none "$SANDBOX_HOME"; head -c 8192 /dev/zero 2>&- >"$SANDBOX_HOME/filler"; exec "$@"`;
      const options = {
        env: cleanEnv({ SANDBOX_HOME: home }),
        extendEnv: false,
        reject: false,
        stdin: "ignore",
      } as const;
      for (const args of [
        ["run", "shell", project, "--", "touch", "ran"],
        ["image", "build", "codex", "--force"],
      ]) {
        const result = await execa(
          "unshare",
          ["-rm", "bash", "-c", `exec 3>&2 2>&-; ${script} 2>&3`, "bash", BIN, ...args],
          options,
        );
        expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(cause) });
        expect(result.stderr).not.toMatch(/\n\s+at /);
      }
      expect([existsSync(join(project, "ran")), await containersOn(project)]).toEqual([false, []]);
    });
  },
);
