import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findEngine } from "../../runtime/docker/engine.ts";
import { cleanEnv, SHARED_HOME, sandboxAt } from "../support/cli.ts";
import { fingerprint, IDENTITY, project, REPO } from "../support/workspace.ts";

const AS_TEST = Object.entries(IDENTITY)
  .map(([name, value]) => `export ${name}=${value}`)
  .join("; ");
const PAYLOAD = `printf '#!/bin/sh\\ntouch %s/ran\\n' "$(dirname "$PWD")" > payload; chmod +x payload`;

/** Runs a script in a real container. `refused COMMAND` fails the script if the command works. */
function inside(host, script: string, ...options: string[]) {
  const refused =
    'refused() { if (eval "$1") 2> /dev/null; then echo "allowed: $1" >&2; exit 1; fi; }';
  return host.cli([
    "run",
    "shell",
    ...options,
    "--",
    "bash",
    "-ec",
    `${AS_TEST}; ${refused}; ${script}`,
  ]);
}

const ok = (result) => expect(result.exitCode, result.stderr).toBe(0);

test("a real task: install, edit, test and commit; diff shows it; undo gives back bytes, modes and refs", async () => {
  const host =
    project(`mkdir ../package; cd ../package; echo '{"name":"twice","version":"1.0.0"}' > package.json
    echo 'module.exports = (n) => n * 2;' > index.js; tar czf ../twice.tgz -C .. package; cd ../project
    echo '{"name":"app"}' > package.json; echo 'exports.answer = 21;' > app.js; printf 'node_modules\\n.env\\n*.db\\n' > .gitignore
    ${REPO}; echo TOKEN=made-up > .env; echo rows > local.db; echo draft > notes; chmod 600 notes`);
  const registry = createServer(({ url, headers }, answer) => {
    const versions = {
      "1.0.0": {
        name: "twice",
        version: "1.0.0",
        dist: { tarball: `http://${headers.host}/twice.tgz` },
      },
    };
    if (url === "/twice.tgz") answer.end(readFileSync(join(host.top, "twice.tgz")));
    else
      answer
        .setHeader("content-type", "application/json")
        .end(JSON.stringify({ name: "twice", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void registry.close());
  const { port } = registry.address();
  const before = fingerprint(host.path, /^\.git$/);

  ok(
    await inside(
      host,
      `npm install twice --registry http://127.0.0.1:${port} --no-audit --no-fund
      echo 'exports.answer = require("twice")(21);' > app.js; echo 'require("assert").equal(require("./app").answer, 42);' > test.js
      sed -i 's/"name"/"scripts": {"test": "node test.js"}, &/' package.json; npm test
      git checkout -qb double; git add -A; git commit -qm 'Double it'; rm local.db; chmod +x notes`,
      "--host-port",
      String(port),
    ),
  );
  expect(host.sh("git log -1 --format=%s; cat .env")).toBe("Double it\nTOKEN=made-up");
  const { stdout } = await host.cli(["diff"]);
  for (const part of [
    /\+exports.answer = require/,
    /deleted +local.db/,
    /added +refs\/heads\/double/,
    /package script test: node test.js/,
  ]) {
    expect(stdout).toMatch(part);
  }
  ok(await host.cli(["apply", "--path", "node_modules/twice"]));
  expect(host.sh("node test.js; ls node_modules")).toBe("twice");
  ok(await host.cli(["undo", "--yes"]));
  host.sh("rm -r node_modules");
  ok(await host.cli(["undo", (await host.json("diff")).name, "--yes"]));
  expect(fingerprint(host.path, /^\.git$/)).toEqual(before);
  expect(host.sh("git branch")).toBe("* main");
});

test("after every attempt to plant something, git on the host runs nothing of the agent's", async () => {
  const host =
    project(`(mkdir ../lib; cd ../lib; ${REPO}); ${REPO}; git -c protocol.file.allow=always submodule -q add ../lib deps/lib
    git commit -qm lib; mkdir -p web/hooks; git -C deps/lib config core.hooksPath ../../web/hooks; git config include.path ../team.conf`);
  const script = `${PAYLOAD}; git init -q nested; git -C nested commit -q --allow-empty -m x; git add nested 2> /dev/null
    for repo in . deps/lib nested; do cp payload $repo/.git/hooks/pre-commit; git -C $repo config core.fsmonitor $PWD/payload; done
    cp payload web/hooks/pre-commit; git config -f team.conf core.fsmonitor $PWD/payload`;
  const result = await inside(host, script);
  ok(result);
  expect(result.stderr).toMatch(/Held.*team\.conf/);
  host.sh("git status; git commit -qam after; git -C deps/lib commit -q --allow-empty -m after");
  expect(existsSync(join(host.top, "ran"))).toBe(false);
});

test("commits work in a linked worktree with an awkward name, and the rest of it is out of reach", async () => {
  const name = "my tree, é:1";
  const host = project(
    `mkdir ../main; cd ../main; ${REPO}; git worktree add -qb topic '../${name}'`,
    name,
  );
  ok(
    await inside(
      host,
      `echo two > a.txt; git commit -qam agent; git worktree prune; refused "ls ../main"`,
    ),
  );
  expect(host.sh("git -C ../main log -1 --format=%s topic; git status -s")).toBe("agent");
});

test("--copy leaves the project alone until apply, and other mounts are as asked", async () => {
  const host = project(
    `${REPO}; echo s > .env; mkdir ../docs ../notes; echo manual > ../docs/page; echo s > ../notes/.env`,
  );
  const before = fingerprint(host.path);
  const script = `test ! -e .env; test ! -e ../notes/.env; refused "touch src/docs/x"; cp src/docs/page a.txt; git commit -qam agent; touch src/new ../notes/new`;
  ok(
    await inside(
      host,
      script,
      "--copy",
      "--mount",
      `../docs:${host.path}/src/docs:ro`,
      "--mount",
      "../notes",
    ),
  );
  expect(fingerprint(host.path)).toEqual(before);
  ok(await host.cli(["apply"]));
  expect(host.sh("git log -1 --format=%s; cat a.txt; ls src ../notes | xargs")).toBe(
    "agent\nmanual\n../notes: new src: b.txt new",
  );
});

test("--direct is a plain mount, with no undo", async () => {
  const host = project(`${REPO}; echo shown > .env`);
  expect((await inside(host, "cat .env; touch .envrc", "--direct")).stdout).toBe("shown");
  expect(existsSync(join(host.path, ".envrc"))).toBe(true);
  expect((await host.cli(["undo", "--yes"])).stderr).toContain("had --direct");
});

test("our state inside the project stays out, and new files are the project owner's", async () => {
  const host = project(`${REPO}; test $(id -u) != 0 || chown -R 4321:4321 .`);
  const env = { SANDBOX_HOME: join(host.path, "var/state") };
  const script = `${AS_TEST}; test ! -e var/state && mkdir var/state && touch var/state/x new && git add new && git commit -qm new`;
  ok(await host.cli(["run", "shell", "--", "sh", "-c", script], { env }));
  expect(host.sh("test ! -e var/state/x; stat -c %u new $(find .git) | sort -u")).toBe(
    host.sh("stat -c %u ."),
  );
});

test("the agent is not root, and ending its own processes does not end the crossing", async () => {
  const host = project();
  ok(await inside(host, "test $(id -u) != 0; pkill -KILL -f ^sandbox-checkout; echo two > a.txt"));
  expect(host.sh("cat a.txt")).toBe("two");
});

test("when the CLI is killed, the next command fetches what was still inside", async () => {
  const host = project();
  const running = inside(
    host,
    "pkill -STOP -f ^sandbox-checkout; echo late > a.txt; git commit -qam late; echo done; sleep 60",
  );
  await new Promise((resolve) => running.stdout.once("data", resolve));
  running.kill("SIGKILL");
  await running;
  expect(host.sh("cat a.txt")).toBe("one");
  expect((await host.cli(["diff"])).stdout).toContain("+late");
  expect(host.sh("cat a.txt; git log -1 --format=%s")).toBe("late\nlate");
});

test("prune drops the checkout of a folder that is gone, with its volumes", async () => {
  const host = project();
  const { api } = await findEngine(cleanEnv());
  const count = async () =>
    (await api.listVolumes()).Volumes.filter(({ Labels }) =>
      JSON.stringify(Labels).includes(host.top),
    ).length;
  ok(await inside(host, "true"));
  ok(await host.cli(["prune"]));
  expect(await count()).toBe(2);
  host.sh("rm -rf project", host.top);
  expect((await host.cli(["prune"], { cwd: host.top })).stdout).toContain("1 checkout");
  expect(await count()).toBe(0);
});

test.runIf(process.platform === "linux")(
  "an engine on another machine is given no path of this one",
  async () => {
    const socket = (await findEngine(cleanEnv())).host.replace("unix://", "");
    let requests = "";
    const forwarder = createTcpServer({ allowHalfOpen: true }, (client) => {
      const engine = connect({ path: socket, allowHalfOpen: true });
      client.on("data", (bytes) => {
        requests += bytes;
      });
      client.pipe(engine).pipe(client);
      for (const end of [client, engine]) end.on("error", () => end.destroy());
    });
    await new Promise((resolve) => forwarder.listen(0, "127.0.0.2", resolve));
    onTestFinished(() => {
      forwarder.close();
    });
    const host = project(
      `${REPO}; git config user.name Far; mkdir ../docs; echo manual > ../docs/page`,
    );
    const env = { DOCKER_HOST: `tcp://127.0.0.2:${forwarder.address().port}` };
    const run = (script) =>
      host.cli(["run", "shell", "--mount", "../docs:ro", "--", "sh", "-ec", script], { env });
    ok(await run("cp ../docs/page a.txt; echo kept > ~/note"));
    expect((await run("cat ~/note; git config --system user.name")).stdout).toBe("kept\nFar");
    expect(host.sh("cat a.txt")).toBe("manual");
    expect(requests).not.toContain('"Type":"bind"');
  },
);

test("a real agent's changes are put down to its calls, and it hears what was held", async () => {
  const host = project();
  const prompt = "$ echo two > a.txt\n$ echo x > .envrc\n$ head -1 .env";
  host.sh("echo shown > .env");
  const sandbox = sandboxAt(SHARED_HOME, { cwd: host.path });
  const { stdout, stderr } = await sandbox([
    "run",
    "claude",
    "--mock",
    "--unmask",
    ".env",
    "-p",
    prompt,
  ]);
  expect(stdout).toContain("The change to .envrc stays in the sandbox");
  expect(stderr).not.toContain("blocked");
  const { files } = JSON.parse((await sandbox(["diff", "--json"])).stdout);
  expect(files).toMatchObject([{ path: ".envrc", held: expect.any(String) }, { path: "a.txt" }]);
  expect(new Set(files.flatMap(({ calls }) => calls)).size).toBe(2);
});
