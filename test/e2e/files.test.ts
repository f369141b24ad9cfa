import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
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
  onTestFinished(() => {
    registry.close();
  });
  const { port } = registry.address();
  const before = fingerprint(host.path);

  ok(
    await inside(
      host,
      `npm install twice --registry http://127.0.0.1:${port} --no-audit --no-fund
      echo 'exports.answer = require("twice")(21);' > app.js; echo 'require("assert").equal(require("./app").answer, 42);' > test.js
      sed -i 's/"name"/"scripts": {"test": "node test.js"}, &/' package.json; npm test
      git checkout -qb double; git add -A; git commit -qm 'Double it'; rm local.db; chmod 644 notes`,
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
  ok(await host.cli(["undo", "--yes"]));
  expect(fingerprint(host.path)).toEqual(before);
});

test("after every attempt to plant something, git on the host runs nothing of the agent's", async () => {
  const host =
    project(`(mkdir ../lib; cd ../lib; ${REPO}); ${REPO}; git -c protocol.file.allow=always submodule -q add ../lib deps/lib
    git commit -qm lib; mkdir -p web/.husky/_; git -C deps/lib config core.hooksPath ../../web/.husky/_; git config include.path ../team.conf`);
  const result = await inside(
    host,
    `${PAYLOAD}
    for dir in .git .git/modules/deps/lib; do
      refused "cp payload $dir/hooks/pre-commit"; refused "mv $dir/hooks $dir/x"; refused "mv $dir $dir.moved"
      refused "git config -f $dir/config core.fsmonitor $PWD/payload"; refused "echo x >> $dir/config"; refused "ln $dir/config hard"
      refused "echo ../x > $dir/commondir"; refused "rm $dir/commondir"; refused "echo '* filter=x' > $dir/info/attributes"
    done
    refused "echo 'gitdir: x' > deps/lib/.git"; refused "mv deps/lib x"; refused "mv deps x"; refused "echo x > team.conf"
    refused "cp payload web/.husky/pre-commit"; refused "cp payload web/.husky/_/pre-commit"; refused "mv web x"
    git -C deps/lib commit -q --allow-empty -m inner
    git init -q nested; git -C nested commit -q --allow-empty -m x; git add nested 2> /dev/null; git -C nested config core.fsmonitor $PWD/payload`,
  );
  ok(result);
  expect(result.stderr).toContain("core.fsmonitor");
  host.sh("git status; git commit -qam after; git -C deps/lib commit -q --allow-empty -m after");
  expect(existsSync(join(host.top, "ran"))).toBe(false);
});

test("a .git that is emptied and made again runs nothing, and undo brings the history back", async () => {
  const host = project();
  const before = fingerprint(host.path);
  ok(
    await inside(
      host,
      `${PAYLOAD}; refused "rm -rf .git"; git init -q /tmp/x; git -C /tmp/x config core.fsmonitor $PWD/payload
      cp payload /tmp/x/.git/hooks/pre-commit; refused "cp -rf /tmp/x/.git ."`,
    ),
  );
  host.sh("git status; git commit -q --allow-empty -m after");
  expect(existsSync(join(host.top, "ran"))).toBe(false);
  ok(await host.cli(["undo", "--yes"]));
  expect(fingerprint(host.path)).toEqual(before);
});

test("git works around masks, which are never read, changed or committed", async () => {
  const host = project(
    `echo hunter2 > .env; ${REPO}; echo hunter3 >> .env; mkdir .aws; echo hunter2 | tee .aws/credentials 'my [1].key' > shown.key`,
  );
  ok(
    await inside(
      host,
      `refused "grep -r hunter .env .aws my*"; refused "echo x > .env"; refused "rm .env"; grep -q hunter2 shown.key; rm shown.key
      test -z "$(git status --porcelain)"; git checkout -qb topic; echo two > a.txt; git add -A; git commit -qm two
      git checkout -q main; echo 21 >> src/b.txt; touch new; git stash -qu; git stash pop -q; git add -A .; git commit -qam three
      refused "git add -f my*"; GIT_INDEX_FILE=/tmp/i bash -ec 'git read-tree HEAD; git add -A; git diff --cached --exit-code'
      git rebase -q -x true main topic; git reset -q --hard; git clean -qfd; git gc -q; git worktree add -q /tmp/w main; git worktree remove /tmp/w`,
      "--unmask",
      "shown.key",
    ),
  );
  expect(host.sh("git log --format= --name-only main~..topic | sort")).toBe(
    "a.txt\nnew\nsrc/b.txt",
  );
  expect(host.sh("git status --porcelain; cat .env")).toBe(
    ' M .env\n?? .aws/\n?? "my [1].key"\nhunter2\nhunter3',
  );
});

test("masks whose folder is moved are not committed, and git on the host sees the files again", async () => {
  const host = project(
    `mkdir api web; echo old > api/.env; touch web/page; ${REPO}; echo hunter2 | tee api/.env > web/.env.local`,
  );
  const result = await inside(
    host,
    "git mv api server; git mv web site; git add -A; git commit -qm moved",
  );
  ok(result);
  expect(result.stderr).toContain("web/.env.local has moved to site/.env.local");
  expect(host.sh("git status --porcelain; git show HEAD:server/.env")).toBe(
    " M server/.env\n?? site/.env.local\nold",
  );
});

test("commits work in a linked worktree with an awkward name, and its repository is protected", async () => {
  const name = "my tree, é:1";
  const host = project(
    `mkdir ../main; cd ../main; ${REPO}; git worktree add -qb topic '../${name}'; git worktree add -q ../other`,
    name,
  );
  ok(
    await inside(
      host,
      `echo two > a.txt; git commit -qam agent; git worktree prune 2> /dev/null || true; own=$(git rev-parse --git-dir)
      refused "cat ../main/a.txt"; refused "touch ../main/.git/hooks/pre-commit"; refused "echo x > .git"
      refused 'echo x > "$own/commondir"'; refused 'echo x > "$own/gitdir"'; refused "touch ../main/.git/worktrees/other/config.worktree"`,
    ),
  );
  expect(host.sh("git -C ../other log -1 --format=%s topic")).toBe("agent");
});

test("--copy leaves the project alone until apply, and other mounts are as asked", async () => {
  const host = project(
    `${REPO}; echo s > .env; mkdir ../docs; echo manual > ../docs/page; echo s > ../docs/.env`,
  );
  const before = fingerprint(host.path);
  const script = `test ! -e .env; test ! -s docs/.env; refused "touch docs/x"; cp docs/page a.txt; git commit -qam agent`;
  ok(await inside(host, script, "--copy", "--mount", `../docs:${host.path}/docs:ro`));
  expect(fingerprint(host.path)).toEqual(before);
  ok(await host.cli(["apply"]));
  expect(host.sh("git log -1 --format=%s; cat a.txt; git status --porcelain; ls")).toBe(
    "agent\nmanual\n?? .env\na.txt\nsrc",
  );
});

test("our state inside the project is out of sight, and new files are the project owner's", async () => {
  const host = project(`${REPO}; test $(id -u) != 0 || chown -R 4321:4321 .`);
  const env = { SANDBOX_HOME: join(host.path, "var/state") };
  const script =
    'test -z "$(ls -A var/state)" && ! touch var/state/x && ! mv var moved && touch new';
  ok(await host.cli(["run", "shell", "--", "sh", "-c", script], { env }));
  expect(host.sh("stat -c %u new")).toBe(host.sh("stat -c %u ."));
  expect((await host.cli(["diff", "--stat"], { env })).stdout).toBe("added  new");
});

test("when the host replaces a hidden file, the sandbox is stopped", async () => {
  const host = project("echo old > .env");
  const running = inside(host, "echo started; sleep 60");
  await new Promise((resolve) => running.stdout.once("data", resolve));
  host.sh("echo new > saved; mv saved .env");
  expect(await running).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(".env was replaced"),
  });
});

test("when the CLI is killed, what the agent planted is disarmed with no further command", async () => {
  const host = project();
  const script = `${PAYLOAD}; git init -q src; git -C src config core.fsmonitor $PWD/payload; echo planted; sleep 60`;
  const running = inside(host, script);
  await new Promise((resolve) => running.stdout.once("data", resolve));
  running.kill("SIGKILL");
  await expect
    .poll(() => readdirSync(join(host.stateDir, "workspaces", "leases")), { timeout: 60_000 })
    .toEqual([]);
  host.sh("git status; git -C src status; test ! -e .git/commondir");
  expect(existsSync(join(host.top, "ran"))).toBe(false);
});
