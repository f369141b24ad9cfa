import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { startTimeOf } from "../../common/owner.ts";
import { packagePath } from "../../common/paths.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { scratch } from "../support/cli.ts";
import { builtImage, containersOn, engine } from "../support/images.ts";
import { unmountBelow } from "../support/mounts.ts";
import { onTerminal } from "../support/pty.ts";
import { SOON, workplace } from "./sandboxes-support.ts";

const WORK = "echo work > made; sleep 600";
const hasWorked = (project) =>
  expect.poll(() => existsSync(join(project, "made")), SOON).toBe(true);
const filesIn = (folder) => readdirSync(folder, { recursive: true }).sort();

test("after SIGKILL at seeded moments, a later command leaves no container, socket or litter", async () => {
  const { home, project, sandbox, json } = workplace({ project: scratch({ ".env": "A=1" }) });
  execFileSync("git", ["init", "-q", project]);
  const before = filesIn(project);
  const began = performance.now();
  await sandbox(["run", "shell", "--", "true"]);
  const span = performance.now() - began;
  for (const share of fc.sample(fc.integer({ min: 5, max: 100 }), {
    seed: 8,
    numRuns: 10,
    unbiased: true,
  })) {
    const run = sandbox(["run", "shell", "--", "sleep", "0.1"]);
    await sleep((span * share) / 100);
    run.kill("SIGKILL");
    await run;
  }
  await expect.poll(() => json("list").then(() => containersOn(project)), SOON).toEqual([]);
  expect(new Set((await json("list")).map(({ state }) => state))).toEqual(new Set(["died"]));
  expect(filesIn(home).filter((path) => path.endsWith(".sock"))).toEqual([]);
  await expect.poll(() => filesIn(project), SOON).toEqual(before);
  await sandbox(["prune"]);
  expect(await json("list", "--all")).toEqual([]);
});

test("a container that was created and never started does not hold its name", async () => {
  const trap = scratch({
    "die.cjs": `const http = require("http"), { request } = http;
      http.request = (options, ...rest) => /attach/.test(options.path) ? process.kill(process.pid, "SIGKILL") : request(options, ...rest);`,
  });
  const { project, shell } = workplace();
  await shell([], "true", { env: { NODE_OPTIONS: `--require ${trap}/die.cjs` } });
  expect((await shell([], "echo again")).stdout).toBe("again");
  expect(await containersOn(project)).toEqual([]);
});

test("a background host that is killed shows as dead, and its work and logs stay", async () => {
  const { project, name, sandbox, json, detach } = workplace();
  await detach(`echo said; ${WORK}`);
  await hasWorked(project);
  await expect.poll(async () => (await sandbox(["logs", name])).stdout, SOON).toBe("said");
  process.kill((await json("status", name)).pid, "SIGKILL");
  await expect.poll(() => containersOn(project), SOON).toEqual([]);
  expect(await json("list")).toMatchObject([{ name, state: "died" }]);
  expect((await sandbox(["logs", "-f", name])).stdout).toBe("said");
  expect((await sandbox(["diff", name])).stdout).toContain("made");
});

test("refused hosts and notices survive a kill of the host process", async () => {
  const { project, name, json, detach } = workplace();
  await detach(`for try in 1 2; do curl -s http://refused.invalid; done; ${WORK}`);
  await hasWorked(project);
  process.kill((await json("status", name)).pid, "SIGKILL");
  await expect
    .poll(() => json("status", name), SOON)
    .toMatchObject({
      state: "died",
      refusedHosts: [{ host: "refused.invalid", count: 2 }],
      notices: [expect.stringContaining("refused refused.invalid")],
      crash: [],
    });
});

test.each([
  ["throws", `throw new Error("a bug, with token=hunter2hunter2")`, /a bug, with token=REDACTED/],
  ["aborts", "process.abort()", /abort|stack trace/i],
])("a background host that %s leaves the cause in status", async (_, fault, cause) => {
  const trap = scratch({ "crash.cjs": `process.on("SIGUSR2", () => { ${fault} });` });
  const env = { NODE_OPTIONS: `--require ${trap}/crash.cjs` };
  const { name, sandbox, json, detach } = workplace({ env });
  await detach(WORK);
  process.kill((await json("status", name)).pid, "SIGUSR2");
  await expect.poll(async () => (await json("status", name)).state, SOON).toBe("died");
  const { stdout } = await sandbox(["status", name]);
  expect(stdout).toContain("Its host process crashed");
  expect(stdout).toMatch(cause);
});

test("a host process that hangs is reported, and stop --force ends it", async () => {
  const { project, name, sandbox, json, detach } = workplace();
  await detach(WORK);
  process.kill((await json("status", name)).pid, "SIGSTOP");
  expect(await sandbox(["stop", name])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("--force"),
  });
  expect((await sandbox(["stop", "--force", name])).exitCode).toBe(0);
  expect(await containersOn(project)).toEqual([]);
});

test("when the relay is killed, the run ends and says so", async () => {
  const { project, name, shell } = workplace();
  const run = shell([], WORK);
  await hasWorked(project);
  const container = (await engine()).api.getContainer(`sandbox-${name}`);
  // By default an exec has the relay's own uid, in this sandbox alone.
  await (await container.exec({ Cmd: ["sh", "-c", "kill -KILL -1"] })).start({ Detach: true });
  expect(await run).toMatchObject({
    exitCode: 137,
    stderr: expect.stringContaining("The sandbox ended under its agent"),
  });
  expect(await containersOn(project)).toEqual([]);
});

test("when the terminal closes, or the reader of the output does, the run ends in order", async () => {
  const { home, project, name, json, shell } = workplace();
  const terminal = onTerminal(["run", "shell", "--name", name, "--", "bash", "-c", WORK], project, {
    SANDBOX_HOME: home,
  });
  await hasWorked(project);
  terminal.close();
  await expect
    .poll(() => json("status", name), SOON)
    .toMatchObject({ state: "stopped", exitCode: 129 });

  const run = shell([], "yes");
  run.stdout.once("data", () => run.stdout.destroy());
  expect((await run).exitCode).toBe(141);
  expect(await json("status", name)).toMatchObject({ state: "stopped", exitCode: 141 });
  expect(await containersOn(project)).toEqual([]);
});

test("a flood of output fills neither the disk nor the host's memory", async () => {
  const { home, name, sandbox, json, detach } = workplace();
  await detach("head -c 250M /dev/zero | tr '\\0' x; echo; echo last", ["--keep"]);
  await expect.poll(async () => (await json("status", name)).state, SOON).toBe("idle");
  const { stdout, stderr } = await sandbox(["logs", name]);
  expect([stdout.slice(-6), stderr]).toEqual(["x\nlast", expect.stringContaining("dropped")]);
  expect(
    filesIn(home).reduce((sum, path) => sum + statSync(join(home, path)).size, 0),
  ).toBeLessThan(10 * 2 ** 20);
  const peak = /VmHWM:\s*(\d+)/.exec(
    readFileSync(`/proc/${(await json("status", name)).pid}/status`, "utf8"),
  )[1];
  expect(peak / 1024).toBeLessThan(200);
});

test("forking stops at the limit, and the sandbox can still be stopped", async () => {
  const { project, name, sandbox, detach } = workplace();
  const forks = `perl -e 'my $n; for (1..200) { my $pid = fork // last; $pid or sleep 60, exit; $n++ } open(F, ">made"); print F $n; close F; sleep 60'`;
  await detach(forks, ["--pids", "64", "--memory", "256m"]);
  await expect
    .poll(
      () => existsSync(join(project, "made")) && Number(readFileSync(join(project, "made"))),
      SOON,
    )
    .toBeGreaterThan(10);
  expect(Number(readFileSync(join(project, "made")))).toBeLessThan(64);
  expect((await sandbox(["stop", name])).exitCode).toBe(0);
  expect(await containersOn(project)).toEqual([]);
});

test("an agent that eats its memory is killed, and the user is told which flag helps", async () => {
  const result = await workplace().shell(
    ["--memory", "192m"],
    `exec perl -e 'push @a, "x" x 1e7 for 1..40'`,
  );
  expect(result).toMatchObject({
    exitCode: 137,
    stderr: expect.stringContaining("limit of 192 MiB with --memory"),
  });
});

test("when the engine dies in mid-run, the run ends and says so, and nothing is left once it is back", async ({
  skip,
}) => {
  skip(
    process.getuid() !== 0 || existsSync("/sys/class/net/docker0"),
    "only root can start an engine, and only with no other's bridge",
  );
  const folder = scratch();
  const start = () =>
    execa("sh", [
      packagePath("runtime/docker/start-engine.sh"),
      `${folder}/run`,
      `${folder}/data`,
      "0",
    ]);
  const end = async (signal) => {
    const pid = Number(readFileSync(`${folder}/run/pid`, "utf8"));
    process.kill(pid, signal);
    await expect.poll(() => startTimeOf(pid), SOON).toBeUndefined();
  };
  await start();
  onTestFinished(async () => {
    await end("SIGTERM");
    await unmountBelow(folder);
  }, 60_000);
  const env = { DOCKER_HOST: `unix://${folder}/run/docker.sock` };
  const { image } = await builtImage("shell");
  const { api } = await findEngine(env);
  await text(await api.loadImage(await (await engine()).api.getImage(image).get()));

  const { project, sandbox, shell } = workplace({ env });
  const run = shell(["--image", image], WORK);
  await hasWorked(project);
  await end("SIGKILL");
  expect(await run).toMatchObject({
    exitCode: 137,
    stderr: expect.stringContaining("the engine stopped"),
  });
  await start();
  expect((await sandbox(["list"])).exitCode).toBe(0);
  expect(await api.listContainers({ all: true })).toEqual([]);
  expect((await shell(["--image", image], "cat made")).stdout).toBe("work");
});
