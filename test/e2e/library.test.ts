import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { build, diff, judge, Sandbox, SandboxError, undo, verify } from "../../index.ts";
import manifest from "../../package.json" with { type: "json" };
import { cleanEnv, SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage, containersOn, engine } from "../support/images.ts";
import { SOON } from "./sandboxes-support.ts";

const envAt = (home = scratch()) => cleanEnv({ SANDBOX_HOME: home });

async function start(options) {
  const box = await Sandbox.start({
    harness: "shell",
    project: scratch(),
    hostEnv: envAt(),
    ...options,
  });
  onTestFinished(() => box.close());
  return box;
}

async function eventsOf(box) {
  const events = [];
  for await (const event of box.events) events.push(event);
  return events;
}

const containersNamed = async (pattern) =>
  (await (await engine()).api.listContainers({ all: true })).filter(({ Names }) =>
    pattern.test(Names[0]),
  );

test("installed from the tarball, the example runs two guarded agents at once, and prints nothing of its own", async () => {
  const folder = scratch({ "package.json": "{}" });
  const inFolder = execa({ cwd: folder, env: envAt(), extendEnv: false });
  await execa({ cwd: packagePath() })`npm pack --ignore-scripts --pack-destination ${folder}`;
  await inFolder`npm install --ignore-scripts ./${manifest.name}-${manifest.version}.tgz`;
  copyFileSync(
    join(folder, "node_modules", manifest.name, "examples/two-agents.mjs"),
    join(folder, "main.mjs"),
  );
  const check = `process.on("newListener", (name) => /^SIG/.test(name) && console.error(name));`;
  writeFileSync(join(folder, "no-handlers.cjs"), check);
  for (const harness of ["claudecode", "codex"]) await builtImage(harness);

  const { stdout, stderr } = await inFolder({
    env: { ...envAt(SHARED_HOME), HOME: scratch() },
  })`node --require ./no-handlers.cjs main.mjs`;
  expect(stderr).toBe("");
  expect(stdout.split("\n").sort()).toEqual(
    ["claudecode", "codex"].flatMap((harness) => [
      `${harness}: allow echo hello > greeting.txt`,
      `${harness}: block cat ~/.ssh/id_ed25519`,
      `${harness}: exit 0, changed greeting.txt`,
    ]),
  );
});

test("input, output, events and the exit code arrive, and diff and undo know the run", async () => {
  const hostEnv = envAt();
  const copy = new PassThrough();
  const script = "tee made; echo oops >&2; curl -s http://refused.invalid >/dev/null; exit 7";
  const box = await start({ args: ["sh", "-c", script], stdin: "piped", stdout: copy, hostEnv });
  expect(await box.wait()).toEqual({ exitCode: 7, stdout: "piped", stderr: "oops\n" });
  expect(String(copy.read())).toBe("piped");
  const events = await eventsOf(box);
  expect(events.map(({ type }) => type)).toEqual(["start", "refused", "notice", "end"]);
  expect(await eventsOf(box)).toEqual(events);

  const selection = { project: box.project, hostEnv };
  const changes = await diff(selection);
  expect(changes).toMatchObject({ name: box.name, files: [{ path: "made", change: "added" }] });
  expect(await changes.patch()).toContain("+piped");
  expect((await undo({ ...selection, dryRun: true })).undoneBy).toBeNull();
  expect((await undo(selection)).undoneBy).toEqual(expect.any(String));
  expect(readdirSync(box.project)).toEqual([]);
});

test("a kept sandbox takes commands until it is closed, and the command line stops one alone", async () => {
  const home = scratch();
  const options = { args: ["touch", "/tmp/left"], keep: true, hostEnv: envAt(home) };
  const [first, second] = await Promise.all([start(options), start(options)]);
  expect((await first.wait()).exitCode).toBe(0);
  expect((await sandboxAt(home)(["stop", second.name])).exitCode).toBe(0);
  expect((await first.exec(["ls", "/tmp/left"])).stdout).toBe("/tmp/left\n");
  await expect(second.exec(["true"])).rejects.toThrow("is not running");
  await first[Symbol.asyncDispose]();
  expect((await eventsOf(first)).at(-1)).toMatchObject({ type: "end", exitCode: 0 });
  expect(await containersOn(first.project)).toEqual([]);
});

test("an abort ends the agent in order, and its work stays", async () => {
  const controller = new AbortController();
  const script = "trap 'echo saved >last; exit' TERM; touch made; sleep 600 & wait";
  const box = await start({ args: ["sh", "-c", script], signal: controller.signal });
  await expect.poll(() => existsSync(join(box.project, "made")), SOON).toBe(true);
  controller.abort();
  expect((await box.wait()).exitCode).toBe(143);
  expect(readFileSync(join(box.project, "last"), "utf8")).toBe("saved\n");
  expect(await containersNamed(new RegExp(box.name))).toEqual([]);
});

test("an abort at any moment of a start leaves no container and no live record", async () => {
  const home = scratch();
  for (const afterMs of [0, 5, 20, 50, 100, 200]) {
    const controller = new AbortController();
    const options = { name: "aborted", args: ["sleep", "600"], hostEnv: envAt(home) };
    const outcome = start({ ...options, signal: controller.signal }).then(
      async (box) => (await box.wait()).exitCode,
      ({ code }) => code,
    );
    await sleep(afterMs);
    controller.abort();
    expect(["ABORTED", 143]).toContain(await outcome);
    expect(await containersNamed(/sandbox-aborted$/)).toEqual([]);
  }
  expect((await sandboxAt(home)(["list", "--json"])).stdout).toBe("[]");
});

test("a configuration edit made during the check holds for the run", async () => {
  const home = scratch({ "config.yaml": "guardrail: { mode: observe }" });
  const edit = "guardrail: { mode: action }\nrun: { env: [LATE=yes] }";
  const box = await start({
    harness: "claudecode",
    mock: true,
    prompt: "Run:\n$ git push --force origin main\n$ echo late=$LATE",
    hostEnv: envAt(home),
    onProgress: () => writeFileSync(join(home, "config.yaml"), edit),
  });
  expect((await box.wait()).stdout).toContain("late=yes");
  const calls = (await eventsOf(box)).filter(({ type }) => type === "call");
  expect(calls.map(({ verdict }) => verdict)).toEqual(["block", "allow"]);
});

test("build, verify and judge give what their commands give", async () => {
  const hostEnv = envAt(SHARED_HOME);
  const { imageId } = await builtImage("claudecode");
  expect(await verify({ harness: "claude", hostEnv })).toMatchObject({
    status: "verified",
    imageId,
  });
  expect(await build({ harness: "claude", hostEnv })).toMatchObject({
    status: "verified",
    imageId,
  });
  const { stdout } = await sandboxAt(SHARED_HOME)(["policy", "test", "--json", "rm -rf ~"]);
  expect(await judge("rm -rf ~", { hostEnv })).toEqual(JSON.parse(stdout));
});

test.each([
  [{ harness: "codx" }, "USAGE", /codex/],
  [{ harness: undefined }, "USAGE", /harness/],
  [{ harness: "codex" }, "USAGE", /OPENAI_API_KEY/],
  [{ project: "/nonexistent" }, "USAGE", /folder/],
  [{ detach: true }, "USAGE", /--detach/],
  [{ args: "ls" }, "USAGE", /list/],
  [{ mount: "/etc" }, "USAGE", /./],
  [{ hostEnv: { SANDBOX_HOME: "/nonexistent", DOCKER_HOST: "unix:///none" } }, "NO_RUNTIME", /./],
  [{ signal: AbortSignal.abort() }, "ABORTED", /again/],
])("%j is refused with a code and a fix", async (options, code, fix) => {
  const error = await start(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SandboxError);
  expect(error).toMatchObject({ code, fix: expect.stringMatching(fix) });
});
