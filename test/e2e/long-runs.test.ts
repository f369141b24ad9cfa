import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHARED_HOME, scratch } from "../support/cli.ts";
import { containersOn, engine } from "../support/images.ts";
import { onTerminal } from "../support/pty.ts";
import { SOON, workplace } from "./sandboxes-support.ts";

test("a detached sandbox is listed, entered, followed, stopped and removed, under a very long state folder", async () => {
  const home = join(scratch(), "état, long ".repeat(12));
  mkdirSync(home);
  const { project, name, sandbox, json, detach } = workplace({ home });
  await detach("trap 'echo saved; exit' TERM; echo out; echo err >&2; sleep 600 & wait", [
    "--cpus",
    "0.5",
    "--memory",
    "200m",
  ]);
  expect(await json("list")).toMatchObject([
    { name, harness: "shell", runtime: "docker", state: "running", tier: null },
  ]);
  const { HostConfig } = await (await engine()).api.getContainer(`sandbox-${name}`).inspect();
  expect(HostConfig).toMatchObject({ NanoCpus: 5e8, Memory: 200 * 2 ** 20, PidsLimit: 4096 });
  const follower = sandbox(["logs", "-f", name]);

  const input = Buffer.from(Array.from({ length: 2_000_000 }, (_, index) => index % 251));
  const bytes = { input, encoding: "buffer", stripFinalNewline: false };
  const echoed = await sandbox(
    ["exec", "-it", "-e", "A=b", name, "--", "sh", "-c", "cat; echo $A $PWD >&2; exit 9"],
    bytes,
  );
  expect([
    echoed.exitCode,
    input.equals(echoed.stdout),
    Buffer.from(echoed.stderr).toString(),
  ]).toEqual([9, true, `b ${project}\n`]);

  const abandoned = sandbox(["exec", name, "--", "sleep", "601"]);
  const sleepers = async () =>
    (await sandbox(["exec", name, "--", "pgrep", "-fc", "^sleep 601"])).stdout;
  await expect.poll(sleepers, SOON).toBe("1");
  abandoned.kill("SIGKILL");
  await expect.poll(sleepers, SOON).toBe("0");

  expect(await sandbox(["rm", name])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("sandbox stop"),
  });
  expect(await sandbox(["stop"])).toMatchObject({ exitCode: 0, stdout: name });
  expect(await containersOn(project)).toEqual([]);
  expect(await follower).toMatchObject({
    exitCode: 0,
    stdout: "out\nsaved",
    stderr: expect.stringMatching(/^err/),
  });
  expect((await sandbox(["logs", name])).stdout).toBe("out\nsaved");
  expect(await sandbox(["exec", name, "--", "true"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("stopped"),
  });
  expect((await sandbox(["rm", name])).exitCode).toBe(0);
  expect(readdirSync(join(home, "sandboxes"))).toEqual([]);
});

test("a start that fails in the background keeps its message and exit code, and leaves no record", async () => {
  const { sandbox, json } = workplace();
  for (const [args, env, exitCode, message] of [
    [["claude"], {}, 2, "ANTHROPIC_API_KEY"],
    [["shell", "--mount", "/etc"], {}, 2, "Refusing to mount"],
    [["shell", "--env-file", "absent"], {}, 2, "absent does not exist"],
    [["shell"], { DOCKER_HOST: `unix://${scratch()}/none.sock` }, 3, "No container engine"],
  ]) {
    expect(await sandbox(["run", "-d", ...args], { env })).toMatchObject({
      exitCode,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  }
  expect(await json("list", "--all")).toEqual([]);
});

test("a detached terminal is joined, resized, left and joined again", async () => {
  const { home, project, name, sandbox, json } = workplace();
  await sandbox(["run", "shell", "--detach", "--name", name]);
  const first = onTerminal(["connect"], project, { SANDBOX_HOME: home });
  await first.sees(/[$#] /);
  first.resize(111, 33);
  function askSize() {
    first.type("stty size\r");
    return first.text();
  }
  await expect.poll(askSize, { ...SOON, interval: 500 }).toMatch(/33 111/);
  first.type("kept=$((6 * 7)); echo first-$kept\r");
  await first.sees(/first-42/);
  first.type("\x1c");
  expect(await first.ended()).toEqual({ exitCode: 0, restored: true });

  const second = onTerminal(["run", "shell", "--name", name, "--memory", "1g"], project, {
    SANDBOX_HOME: home,
  });
  await second.sees(/cannot take --memory.*first-42/s);
  second.type("exit $kept\r");
  expect(await second.ended()).toEqual({ exitCode: 42, restored: true });
  expect(await json("list")).toMatchObject([{ state: "stopped", exitCode: 42 }]);
});

test("--keep passes on input and status, and the sandbox then takes another job", async () => {
  const { name, sandbox, json, shell } = workplace();
  expect(await shell(["--keep"], "tee /tmp/left; exit 4", { input: "piped" })).toMatchObject({
    exitCode: 4,
    stdout: "piped",
  });
  expect(await json("status", name)).toMatchObject({ state: "idle", exitCode: 4 });
  expect(await shell([], "cat /tmp/left")).toMatchObject({ exitCode: 0, stdout: "piped" });
  expect((await sandbox(["connect", name], { input: "cat /tmp/left" })).stdout).toBe("piped");
  expect(await sandbox(["run", "shell", scratch(), "--name", name])).toMatchObject({ exitCode: 2 });
});

test("rm and prune drop unapplied work only with --force", async () => {
  const { home, name, sandbox, json, shell, project } = workplace();
  await shell(["--copy"], "echo work > made");
  expect(await sandbox(["rm", name])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("never applied"),
  });
  expect(await json("prune", "--older-than", "0", "--history")).toMatchObject({
    sandboxes: [],
    kept: [name],
    homes: 1,
  });
  expect((await sandbox(["diff", name])).stdout).toContain("made");
  expect(await json("prune", "--force", "--dry-run")).toMatchObject({
    sandboxes: [name],
    snapshots: 1,
  });
  expect((await sandbox(["rm", "--force", name])).exitCode).toBe(0);
  expect([
    existsSync(join(project, "made")),
    readdirSync(home, { recursive: true }).filter((path) => path.endsWith("made")),
  ]).toEqual([false, []]);
});

test("rm leaves alone a run of the same name in another project", async () => {
  const { home, name, sandbox } = workplace();
  const projects = [scratch({ file: "mine" }), scratch({ file: "mine" })];
  for (const cwd of projects) {
    await sandbox(["run", "shell", "--name", name, "--", "rm", "file"], { cwd });
  }
  expect(await sandbox(["rm", name])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("Several projects"),
  });
  expect((await sandbox(["rm", name], { cwd: projects[0] })).exitCode).toBe(0);
  expect(readdirSync(join(home, "sandboxes"))).toHaveLength(1);
  expect((await sandbox(["undo", "--yes"], { cwd: projects[0] })).exitCode).toBe(1);
  expect((await sandbox(["undo", "--yes"], { cwd: projects[1] })).exitCode).toBe(0);
  expect(readFileSync(join(projects[1], "file"), "utf8")).toBe("mine");
});

test("status shows a detached agent's tier, hook events, blocked calls and refused hosts", async () => {
  const { project, name, sandbox, json } = workplace({ home: SHARED_HOME });
  const prompt = "Run:\n$ git push --force origin main\n$ curl -s http://refused.invalid >answer";
  await sandbox(["run", "claude", "--mock", "--detach", "--keep", "--name", name, "-p", prompt]);
  expect((await sandbox(["logs", "-f", name])).stdout).toContain("Blocked");
  const expected = {
    ...{ tier: "managed", calls: 2, blocked: 1, hookEvents: { PreToolUse: 2 } },
    blockedCalls: [{ call: expect.stringContaining("--force") }],
    refusedHosts: [{ host: "refused.invalid", count: 1 }],
  };
  expect(await json("status", name)).toMatchObject({ state: "idle", ...expected });
  expect(readFileSync(join(project, "answer"), "utf8")).toContain(`--sandbox ${name}`);
  await sandbox(["stop", name]);
  expect(await json("status", name)).toMatchObject({ state: "stopped", exitCode: 0, ...expected });
});

test("Codex's TUI starts with nobody connected, and is there to join", async () => {
  const { project, name, sandbox } = workplace({ home: SHARED_HOME });
  await sandbox(["run", "codex", "--mock", "--detach", "--name", name]);
  await expect.poll(async () => (await sandbox(["logs", name])).stdout, SOON).toMatch(/gpt-\d/i);
  const terminal = onTerminal(["connect", name], project);
  await terminal.sees(/gpt-\d/i);
  await terminal.typeUntil("typed", /typed/);
});
