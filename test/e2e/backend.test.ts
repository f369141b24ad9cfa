import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { INSIDE } from "../../common/inside.ts";
import { newRunId } from "../../common/state-folder.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import { openBackend } from "../../sandbox/backends/registry.ts";
import type { Backend, BackendPlan } from "../../session/backend.ts";
import { serveChannel } from "../../session/channel.ts";
import { cleanEnv, SHARED_HOME, scratch } from "../support/cli.ts";
import { builtImage, engine } from "../support/images.ts";
import { GATEWAY_ENV, project } from "../support/openshell.ts";

describe("Docker keeps the contract of a Backend", () => contract("docker"));

describe.skipIf(!hasGateway(process.env))(
  "OpenShell keeps the contract of a Backend (skipped unless it has a gateway selected)",
  () => contract("openshell"),
);

function contract(runtime: "docker" | "openshell") {
  let context: Context;
  let backend: Backend;
  let imageId: string;

  beforeAll(async () => {
    context = loadContext(cleanEnv({ ...GATEWAY_ENV, SANDBOX_HOME: `${SHARED_HOME}-backend` }));
    backend = await openBackend(context, { runtime });
    imageId = (await builtImage("shell")).imageId;
  });

  function planWith(changes: Partial<BackendPlan> = {}): BackendPlan {
    return {
      id: newRunId(),
      name: `test-${randomBytes(5).toString("hex")}`,
      imageId,
      user: { uid: 1000, gid: 1000 },
      mounts: [],
      env: {},
      limits: { memoryBytes: 2 ** 30, pids: 256 },
      ...changes,
    };
  }

  /** Starts a sandbox whose hook port answers with the sandbox's name and the request's size. */
  async function start(changes: Partial<BackendPlan> = {}) {
    const plan = planWith(changes);
    const box = await backend.start(plan);
    onTestFinished(box.remove);
    const server = createServer(async (request, response) => {
      const { length } = await text(request);
      response.end(request.url === "/large" ? Buffer.alloc(20e6) : `${plan.name} ${length}`);
    });
    const refuse = (connection) => connection.destroy();
    const hook = (connection) => server.emit("connection", connection);
    const channel = serveChannel(box.channel, { hook, model: refuse, egress: refuse });
    await channel.ready;

    const exec = (script: string, spec = {}) =>
      box.exec({ argv: ["bash", "-c", script], env: box.env, cwd: "/tmp", ...spec });
    async function run(script: string, { input = "" as string | Buffer, ...spec } = {}) {
      const child = await exec(script, spec);
      child.stdin.end(input);
      const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
      return { stdout, stderr, status: await child.exited };
    }
    return { plan, box, channel, exec, run };
  }

  async function containersNamed(name: string) {
    const containers = await (await engine()).api.listContainers({ all: true });
    return containers.filter(({ Names }) => Names.join().includes(name));
  }

  const HOOK_URL = `http://127.0.0.1:${INSIDE.ports.hook}`;
  const CURL = "curl -s --noproxy '*'";

  test("its identity lasts, and its engine has this machine's images", async () => {
    expect(backend.name).toBe(runtime);
    expect((await openBackend(context, { runtime })).identity).toBe(backend.identity);
    expect((await (await backend.engine()).api.getImage(imageId).inspect()).Id).toBe(imageId);
  });

  test("a process gets its arguments, folder, variables and input, and gives its status", async () => {
    const { run } = await start({ env: { FROM_PLAN: "a b\nc" } });
    const script = `printf '[%s]' "$PWD" "$FROM_PLAN" "$@"; cat; echo said >&2; exit 7`;
    const argv = ["bash", "-c", script, "bash", "", "é '$x"];
    expect(await run("", { argv, cwd: "/usr", input: "in\0put" })).toEqual({
      stdout: "[/usr][a b\nc][][é '$x]in\0put",
      stderr: "said\n",
      status: 7,
    });
    expect((await run("kill -TERM $$")).status).toBe(143);
  });

  test("a large input reaches a process that is slow to read", async () => {
    const { run } = await start();
    const input = randomBytes(20e6);
    expect(await run("sleep 1; sha256sum", { input })).toEqual({
      stdout: `${createHash("sha256").update(input).digest("hex")}  -\n`,
      stderr: "",
      status: 0,
    });
  });

  test("a terminal has its size, follows a resize, and takes Ctrl-C", async () => {
    const { exec } = await start();
    const script = "trap 'echo bye >&2; exit 9' INT; while :; do stty size; sleep 0.2; done";
    const child = await exec(script, { terminal: { rows: 30, columns: 100 } });
    let shown = "";
    child.stdout.on("data", (chunk) => (shown += chunk));
    child.stderr.resume();
    await expect.poll(() => shown, { timeout: 20_000 }).toContain("30 100");
    await child.resize({ rows: 40, columns: 120 });
    await expect.poll(() => shown, { timeout: 20_000 }).toContain("40 120");
    child.stdin.write("\x03");
    expect(await child.exited).toBe(9);
    expect(shown).toContain("bye");
  });

  test("the channel carries large bodies both ways", async () => {
    const { run, plan } = await start();
    const up = await run(`head -c 20000000 /dev/zero | ${CURL} --data-binary @- ${HOOK_URL}/`);
    expect(up.stdout).toBe(`${plan.name} 20000000`);
    expect((await run(`${CURL} ${HOOK_URL}/large | wc -c`)).stdout).toBe("20000000\n");
  });

  test("the agent is not root, and can write its home but not the system", async () => {
    const { run } = await start();
    const places = `${INSIDE.home} /tmp ${INSIDE.tools} /etc /usr/local/bin`;
    const { stdout } = await run(`id -u; for at in ${places}; do touch $at/x && echo $at; done`);
    expect(stdout).toBe(`1000\n${INSIDE.home}\n/tmp\n`);
  });

  test("a read-only mount can be read where the plan's variables say, and never changes", async () => {
    const source = scratch({ note: "text" });
    chmodSync(source, 0o777);
    const { run } = await start({
      mounts: [{ type: "bind", source, target: `${INSIDE.home}/data`, readOnly: true }],
      env: { NOTE: `${INSIDE.home}/data/note` },
      project: await openProject(),
    });
    expect((await run('cat "$NOTE"; rm -f "$NOTE"')).stdout).toBe("text");
    expect(readFileSync(join(source, "note"), "utf8")).toBe("text");
  });

  async function openProject(folder = project()) {
    const opened = await backend.openProject({
      id: newRunId(),
      name: `test-${randomBytes(5).toString("hex")}`,
      project: folder,
      env: context.env,
      stateDir: context.paths.state.root,
    });
    onTestFinished(async () => {
      await opened.close();
    });
    await opened.ready;
    return opened;
  }

  test("the project goes in without its secrets, and the work comes back", async () => {
    const folder = project({ "kept.txt": "old\n", ".env": "TOKEN=made-up-secret\n" });
    const opened = await openProject(folder);
    const { run, box } = await start({ project: opened, user: opened.user });
    const seen = await run("cat kept.txt .env; echo new > kept.txt", { cwd: opened.inside });
    expect(seen.stdout).toMatch(/^old\n/);
    expect(seen.stdout).not.toContain("made-up-secret");
    await box.remove();
    await opened.close();
    expect(readFileSync(join(folder, "kept.txt"), "utf8")).toBe("new\n");
  });

  test("two sandboxes run in one process, and one outlasts the other", async () => {
    const [first, second] = await Promise.all([start(), start()]);
    expect((await first.run(`touch mine; ${CURL} ${HOOK_URL}/`)).stdout).toBe(
      `${first.plan.name} 0`,
    );
    await first.box.remove();
    const { stdout } = await second.run(`test -e mine || ${CURL} ${HOOK_URL}/`);
    expect(stdout).toBe(`${second.plan.name} 0`);
  });

  test("a name that is taken is refused, and its sandbox is left alone", async () => {
    const { plan, run } = await start();
    await expect(backend.start(planWith({ name: plan.name }))).rejects.toMatchObject({
      code: "USAGE",
      fix: expect.stringContaining("--name"),
    });
    expect((await run("echo alive")).stdout).toBe("alive\n");
  });

  test.each(["its channel closes", "it is removed"])("its processes end when %s", async (how) => {
    const { plan, box, channel, exec } = await start();
    expect(await containersNamed(plan.name)).not.toEqual([]);
    const child = await exec("echo ready; sleep 300");
    child.stderr.resume();
    await once(child.stdout, "data");
    if (how === "it is removed") await box.remove();
    else channel.close();
    expect(await child.exited).not.toBe(0);
    await Promise.all([box.remove(), box.remove(), channel.closed]);
    await expect.poll(() => containersNamed(plan.name), { timeout: 30_000 }).toEqual([]);
  });

  test("an image that is not there is an error with a fix, and leaves nothing", async () => {
    const plan = planWith({ imageId: `sha256:${"0".repeat(64)}` });
    await expect(backend.start(plan)).rejects.toMatchObject({
      name: "SandboxError",
      fix: expect.any(String),
    });
    expect(await containersNamed(plan.name)).toEqual([]);
  });
}
