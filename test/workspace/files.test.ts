import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fingerprint, project, REPO } from "../support/workspace.ts";

describe("crossing", () => {
  test("an edit crosses either way by itself", async () => {
    const host = project();
    const { agent } = await host.open();
    agent("mkdir -p x/y; echo agent > x/y/new");
    await expect.poll(() => host.sh("cat x/y/new || true"), { timeout: 20_000 }).toBe("agent");
    host.sh("echo user > x/y/new");
    await expect.poll(() => agent("cat x/y/new"), { timeout: 20_000 }).toBe("user");
  });

  test("every kind of change leaves both sides alike", async () => {
    const host =
      project(`mkdir -p d/e gone; echo 1 > d/e/f; echo 2 > gone/f; echo 3 > g; ln -s g link
      head -c 6000000 /dev/urandom > large; head -c 2000000 /dev/urandom > medium; echo 4 > $'caf\\xe9'`);
    const { call, workspace } = await host.open();
    expect(fingerprint(workspace.inside)).toEqual(fingerprint(host.path));
    await call(`mv d moved; rm -r gone g; echo f > gone; mkdir -p g/h empty; chmod +x medium; ln -sfn moved link
      echo more >> large; echo 5 > $'a\\nb\\xff'; mv $'caf\\xe9' $'\\xfe'`);
    expect(fingerprint(host.path)).toEqual(fingerprint(workspace.inside));
    expect(host.sh("cat moved/e/f gone link/e/f")).toBe("1\nf\n1");
  });

  test("a file keeps its mode, and set-user-ID never comes out", async () => {
    const host = project("echo 1 > shared; chmod 664 shared");
    await host.run("echo 2 > shared; chmod 777 shared; touch new; chmod 4777 new");
    expect(host.sh("stat -c %a shared new")).toBe("775\n755");
  });

  test("an edit does not go through a hard link", async () => {
    const host = project("echo 1 > ../elsewhere; ln ../elsewhere linked");
    await host.run("echo 2 >> linked");
    expect(host.sh("cat ../elsewhere")).toBe("1");
  });

  test("text that both changed is merged, also where git does not have the base", async () => {
    const host = project(`${REPO}; seq 20 > untracked`);
    const { agent, call } = await host.open();
    agent("sed -i s/^2$/agent/ src/b.txt untracked");
    host.sh("sed -i s/^19$/user/ src/b.txt untracked");
    const words = "grep -h '[a-z]' src/b.txt untracked | xargs";
    expect(await call(words)).toBe("agent user agent user");
    expect(host.sh(words)).toBe("agent user agent user");
  });

  test("on a conflict the user's version stays, the agent's is kept, and both are told", async () => {
    const host = project();
    const { agent, call, end, workspace } = await host.open();
    agent("echo agent > a.txt");
    host.sh("echo user > a.txt");
    expect(await call("cat a.txt")).toBe("user");
    expect(workspace.takeAgentNote()).toContain("both changed a.txt");
    expect(await end()).toContain("You and the agent both changed a.txt");
    expect((await host.cli(["diff"])).stdout).toContain("+agent");
    expect(await host.cli(["apply"])).toMatchObject({ exitCode: 1 });
    await host.cli(["apply", "--force"]);
    expect(host.sh("cat a.txt")).toBe("agent");
  });

  test("two agents have a checkout each, and see each other's work through the host", async () => {
    const host = project();
    const other = { ...host.box.placement, insideOf: (path) => `${host.top}/other${path}` };
    const [first, second] = [await host.open(), await host.open({ name: "two" }, other)];
    await first.call("echo first > a.txt; git commit -qam first-agent");
    expect(await second.call("cat a.txt; git log -1 --format=%s")).toBe("first\nfirst-agent");
  });
});

describe("package folders", () => {
  const PACKAGES = `${REPO}; mkdir -p node_modules/ms .venv; echo 1 > node_modules/ms/index.js; touch .venv/pyvenv.cfg`;

  test("start as a copy where that can work, are kept, and do not come out", async () => {
    const host = project(PACKAGES);
    const first = await host.run(
      "ls -A | xargs; echo 2 >> node_modules/ms/index.js; mkdir .venv; touch .venv/own package-lock.json",
    );
    expect(first.output).toBe(".git a.txt node_modules src");
    expect(first.told).toContain("Install them again in: node_modules");
    expect(host.sh("cat node_modules/ms/index.js; ls .venv")).toBe("1\npyvenv.cfg");
    expect((await host.run("cat node_modules/ms/index.js")).output).toBe("1\n2");
  });

  test("one that git tracks is work like any other", async () => {
    const host = project(`${PACKAGES}; git add node_modules; git commit -qm vendored`);
    await host.run("echo 2 > node_modules/ms/index.js");
    expect(host.sh("cat node_modules/ms/index.js")).toBe("2");
  });
});

describe("the way out", () => {
  test("what would run on the host is held until apply, and is not in the next run", async () => {
    const host =
      project(`${REPO}; mkdir tools; touch tools/hook; ln -s ../../tools/hook .git/hooks/pre-push; chmod +x tools/hook
      mkdir rc; touch rc/env; ln -s rc/env .envrc`);
    const before = fingerprint(host.path, /^\.git|^\.vscode$|^\.Claude$/);
    const { told } = await host.run(
      `mkdir .vscode .Claude; for f in .vscode/tasks.json .Claude/settings.json tools/hook rc/env; do echo x > $f; done`,
    );
    expect(told).toMatch(/Held.*\.vscode\/tasks.json/);
    expect(fingerprint(host.path, /^\.git|^\.vscode$|^\.Claude$/)).toEqual(before);
    expect((await host.run("cat tools/hook; ls .vscode", { name: "two" })).output).toBe("");
    await host.cli(["apply", "one", "--path", ".vscode"]);
    expect(host.sh("cat .vscode/tasks.json tools/hook")).toBe("x");
    await host.cli(["apply", "one"]);
    expect(host.sh("cat tools/hook")).toBe("x");
  });

  test("content of the user's own commits is not held, but that of an earlier agent's is", async () => {
    const host = project(
      `${REPO}; git switch -qc other; echo mine > .envrc; git add .; git commit -qm rc; git switch -q main`,
    );
    await host.run("git switch -q other");
    expect(host.sh("cat .envrc")).toBe("mine");
    await host.run("git switch -q main");
    expect(host.sh("git status -s")).toBe("");
    await host.run(
      "git switch -qc evil; echo evil > .envrc; git add .; git commit -qm evil; git switch -q main",
    );
    await host.run("git switch -q evil");
    expect(existsSync(join(host.path, ".envrc"))).toBe(false);
  });

  test.each([
    ["a link out of the project", "ln -s ../home bad"],
    ["an absolute link", "ln -s /etc/passwd bad"],
    ["a link that climbs through another", "ln -s . here; ln -s here/.. bad"],
    ["a link into git's folder", "ln -s .git/hooks bad"],
    ["a link to a hidden file", "ln -s .env bad"],
    ["a link through one of the user's", "ln -s outside/x bad"],
  ])("%s is refused, by apply too", async (_, script) => {
    const host = project(`${REPO}; echo made-up-secret > .env; ln -s ../home outside`);
    expect((await host.run(script)).told).toContain("Left in the sandbox: bad");
    await host.cli(["apply", "--force"]);
    expect(host.sh("ls")).not.toContain("bad");
  });

  test("nothing is written through a link of the user's", async () => {
    const host = project("ln -s ../home outside");
    const { agent, end } = await host.open();
    agent("rm outside; mkdir outside; echo x > outside/planted");
    host.sh("ln -sfn ../home/ outside");
    await end();
    expect(host.sh("ls ../home")).toBe("");
  });

  test("no spelling of .git and no bare repository comes out", async () => {
    const host = project(`${REPO}; git init -q --bare remote.git`);
    const config = host.sh("cat remote.git/config");
    await host.run(`mkdir .GIT $'.g\\xe2\\x80\\x8cit'; echo evil | tee .GIT/config $'.g\\xe2\\x80\\x8cit/config'
      git init -q --bare planted; git -C remote.git config core.pager evil; echo evil > remote.git/hooks/update; git push -q remote.git main`);
    expect(host.sh("grep -rl evil . || true; ls planted | grep HEAD || true")).toBe("");
    expect(host.sh("cat remote.git/config")).toBe(config);
    expect(host.sh("git -C remote.git log --format=%s main")).toBe("first");
  });
});

describe("bad input", () => {
  test("a project that is moved in mid-run loses nothing", async () => {
    const host = project();
    const { call, end } = await host.open();
    host.sh("mv project away", host.top);
    expect(await call("echo agent > a.txt; git commit -qam agent; ls src")).toBe("b.txt");
    expect(await end()).toContain("was moved or deleted");
    host.sh("mv away project", host.top);
    await host.cli(["apply"]);
    expect(host.sh("cat a.txt; git log -1 --format=%s")).toBe("agent\nagent");
  });

  test("a checkout that was removed does not pass for deleted files", async () => {
    const host = project();
    await host.run("true");
    host.sh("rm -rf ../disk");
    expect((await host.run("cat a.txt; git status -s; git log --format=%s")).output).toBe(
      "one\nfirst",
    );
    host.sh("rm -rf ../disk/var");
    expect((await host.run("git log --format=%s")).output).toBe("first");
  });

  test("a path past the system's limit is named, and the rest crosses", async () => {
    const host = project();
    const { told } = await host.run(
      `echo ok > fine; n=$(printf 'x%.0s' {1..200}); for i in {1..25}; do mkdir $n; cd $n; done; touch deep`,
    );
    host.sh("rm -rf ../disk xxx*");
    expect(told).toContain("its path is too long");
    expect(host.sh("cat fine")).toBe("ok");
  });

  test.skipIf(process.getuid() === 0)(
    "what the user cannot read or write is named, and nothing is lost",
    async () => {
      const host = project(
        "echo 1 | tee locked > closed; chmod 444 locked; chmod 0 closed; mkdir d; touch d/f",
      );
      const { told } = await host.run("chmod +w locked; echo 2 > locked; chmod 0 d");
      expect(told).toMatch(/closed could not be copied into the sandbox: permission is denied/);
      expect(told).toContain("locked (permission is denied)");
      host.sh("chmod -R u+rwX . ../disk");
      await host.cli(["apply"]);
      expect(host.sh("cat locked closed; ls d")).toBe("2\n1\nf");
    },
  );

  test("a database that a program on the host has open is not replaced", async () => {
    const host = project("echo rows > dev.db");
    const file = openSync(join(host.path, "dev.db"), "r+");
    const { told } = await host.run("echo agent > dev.db");
    closeSync(file);
    expect(told).toContain("dev.db (a program has it open for writing)");
    expect(readFileSync(join(host.path, "dev.db"), "utf8")).toBe("rows\n");
    await host.cli(["apply"]);
    expect(host.sh("cat dev.db")).toBe("agent");
  });

  test("work that a killed host left inside is fetched into that run's record", async () => {
    const host = project();
    const { agent, workspace } = await host.open();
    agent("echo late > a.txt; git commit -qam late");
    await workspace.close();
    expect(host.sh("cat a.txt")).toBe("one");
    await host.box.recover(host.stateDir, host.env);
    expect(host.sh("cat a.txt; git log -1 --format=%s")).toBe("late\nlate");
    await host.cli(["undo", "one", "--yes"]);
    expect(host.sh("cat a.txt; git log -1 --format=%s")).toBe("one\nfirst");
  });

  test("a program inside that lies about names is cut off", async () => {
    const host = project("");
    const lie = `const send = (result) => { const json = Buffer.from(JSON.stringify({ result })); const head = Buffer.alloc(8); head.writeUInt32BE(json.length); process.stdout.write(Buffer.concat([head, json])); };
      const stat = { kind: "file", size: 0, mode: 420, mtime: 0, stamp: "1", isSettled: true };
      const answers = { open: { isEmpty: true, hasHistory: true, arch: "" }, poll: { folders: [], repos: [], isPolling: false }, list: [[["../escaped", stat]]], read: [null] };
      process.stdin.on("data", (bytes) => send(answers[JSON.parse(bytes.subarray(8)).operation] ?? null));`;
    host.box.startInside = async () => spawn(process.execPath, ["-e", lie]);
    await expect(host.open()).rejects.toThrow("its answer to list is not valid");
    expect(existsSync(join(host.top, "escaped"))).toBe(false);
  });
});
