import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { listRuns } from "../../workspace/history/records.ts";
import { dropRun, pruneRuns, trimRuns } from "../../workspace/history/retention.ts";
import { BIN } from "../support/cli.ts";
import { fingerprint, project, REPO } from "../support/workspace.ts";

const FILES = `mkdir d; for n in 1 2 3; do seq 9 > d/$n; done; ${REPO}`;
const AGENT =
  "sed -i s/1/agent/ d/*; rm -r src; echo f > src; git switch -qc topic; git add -A; git commit -qm x; mkdir n; echo n > n/n";
const GIT = "git status -sb; git show-ref; git stash list";
const stateOf = (host) => ({ files: fingerprint(host.path, /^\.git$/), git: host.sh(GIT) });
const names = (host) => listRuns(host.stateDir).map(({ name }) => name);

describe("diff and undo", () => {
  test("undo gives back bytes, modes, times and refs, and can be undone", async () => {
    const host = project(
      `${FILES}; head -c 5000000 /dev/urandom > large; chmod 600 large; touch -d @1000000 d/1; echo x > a.txt; git stash -q`,
    );
    const before = stateOf(host);
    await host.run(`rm large; git stash drop -q; ${AGENT}`);
    const after = stateOf(host);
    expect(await host.cli(["undo", "--yes"])).toMatchObject({ exitCode: 0 });
    expect(stateOf(host)).toEqual(before);
    expect(host.sh("stat -c %Y d/1")).toBe("1000000");
    await host.cli(["undo", "--yes"]);
    expect(stateOf(host)).toEqual(after);
  });

  test("they know the agent's changes from the user's, and which call made each", async () => {
    const host = project();
    const { agent, call, end, workspace } = await host.open();
    workspace.beginCall("call-1");
    agent("sed -i s/^2$/agent/ src/b.txt");
    await workspace.flush();
    host.sh("sed -i s/^10$/during/ src/b.txt; touch mine");
    await call("sed -i s/^14$/again/ src/b.txt");
    await end();
    host.sh("sed -i s/^19$/after/ src/b.txt");
    expect((await host.json("diff")).files).toEqual([
      { path: "src/b.txt", change: "modified", kind: "file", flags: [], calls: ["call-1"] },
    ]);
    expect((await host.cli(["diff"])).stdout.match(/^\+\w+/gm)).toEqual(["+agent", "+again"]);
    await host.cli(["undo", "--yes"]);
    expect(host.sh("grep '[a-z]' src/b.txt; ls mine")).toBe("during\nafter\nmine");
  });

  test("undo does all that it can, and lists the rest", async () => {
    const host = project(FILES);
    await host.run("for n in 1 2 3; do echo agent > d/$n; done; git commit -qam agent");
    host.sh("echo user > d/1; git commit -qam user");
    const { exitCode, stderr } = await host.cli(["undo", "--yes"]);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(
      /d\/1 +it has been changed since.*refs\/heads\/main +it has moved since/s,
    );
    expect(host.sh("cat d/1; wc -l < d/2; git log -1 --format=%s")).toBe("user\n9\nuser");
  });

  test("a damaged version is named, and is not written", async () => {
    const host = project();
    await host.run("echo agent | tee a.txt > src/b.txt");
    host.sh("echo junk > $(grep -lx one ../state/workspaces/projects/*/history/*/versions/*)");
    expect((await host.cli(["undo", "--yes"])).stderr).toMatch(
      /a\.txt +its stored version is missing or damaged/,
    );
    expect(host.sh("git status -s")).toBe(" M a.txt");
  });

  test("a preview writes nothing", async () => {
    const host = project(FILES);
    await host.run(AGENT);
    const stored = [fingerprint(host.stateDir), fingerprint(host.path)];
    for (const args of [["undo", "--dry-run"], ["undo"], ["diff"]]) await host.cli(args);
    expect([fingerprint(host.stateDir), fingerprint(host.path)]).toEqual(stored);
  });
});

describe("--copy and apply", () => {
  const copy = { copy: true };

  test("the project is untouched until apply, and the next run does not bring the work out", async () => {
    const host = project(FILES);
    const before = fingerprint(host.path);
    const { output } = await host.run(`${AGENT}; ${GIT}`, copy);
    expect(fingerprint(host.path)).toEqual(before);
    expect((await host.run(GIT, { name: "two" })).output).toBe(host.sh(GIT));
    expect(host.sh("git status -sb")).toBe("## main");
    await host.cli(["apply", "one"]);
    expect(host.sh(GIT)).toBe(output);
    expect((await host.cli(["apply", "one"])).stderr).toContain("Nothing to apply");
    await host.cli(["undo", "one", "--yes"]);
    expect(host.sh("git status -sb")).toBe("## main");
    await host.cli(["apply", "one"]);
    expect(host.sh(GIT)).toBe(output);
  });

  test("commits on both sides of one branch are merged", async () => {
    const host = project(FILES);
    await host.run("sed -i s/1/agent/ d/1; git commit -qam agent", copy);
    host.sh("sed -i s/9/user/ d/1; git commit -qam user");
    await host.cli(["apply"]);
    expect(host.sh("git status -s; git log -1 --format=%s; grep '[a-z]' d/1")).toBe(
      "Merge the work of one\nagent\nuser",
    );
  });

  test.each([
    ["the agent", "git switch -qc work", "git commit -q --allow-empty -m user", "work"],
    ["the user", "true", "git switch -qc mine", "main"],
  ])("after %s changed branch, the work is in one place", async (_, agent, user, branch) => {
    const host = project();
    await host.run(
      `${agent}; mkdir new; touch new/f; echo x > a.txt; git add -A; git commit -qm agent`,
      copy,
    );
    host.sh(user);
    expect((await host.cli(["apply"])).stderr).toContain(`git merge ${branch}`);
    expect(
      host.sh(`ls | xargs; git status -s; git merge -q --no-edit ${branch} > /dev/null; cat a.txt`),
    ).toBe("a.txt src\nx");
  });

  test("a conflict stops all of it, and leaves the commits on a branch", async () => {
    const host = project();
    await host.run("echo agent > a.txt; touch new; git add -A; git commit -qm agent", copy);
    host.sh("echo user > a.txt");
    expect(await host.json("apply")).toMatchObject({
      applied: false,
      conflicts: ["a.txt"],
      branch: "sandbox/one",
    });
    expect(host.sh("git status -sb")).toBe("## main\n M a.txt");
  });

  test("it is refused while the user is in a rebase", async () => {
    const host = project(
      `${REPO}; git switch -qc up; echo up > a.txt; git commit -qam up; git switch -q main; echo main > a.txt; git commit -qam main`,
    );
    await host.run("touch new", copy);
    host.sh("git rebase up || true");
    expect((await host.cli(["apply"])).stderr).toContain("you are in a merge or rebase");
    host.sh("git rebase --abort");
    await host.cli(["apply"]);
    expect(host.sh("git status -s")).toBe("?? new");
  });

  test("a repository that the agent made arrives", async () => {
    const host = project("echo 1 > app");
    await host.run("git init -qb trunk; git add .; git commit -qm first", copy);
    await host.cli(["apply"]);
    expect(host.sh("git status -sb; git log --format=%s")).toBe("## trunk\nfirst");
  });
});

describe("SIGKILL", () => {
  const killed = async (host, args: string[], step: number) => {
    const env = {
      NODE_OPTIONS: `--require ${packagePath("test/workspace/kill-at.cjs")}`,
      KILL_AT: String(step),
    };
    return (await host.cli(args, { env })).signal;
  };

  test.each([9, 22, 31, 44, 53, 66])(
    "at step %i of undo: undo again finishes it, and that can be undone",
    async (step) => {
      const host = project(FILES);
      const before = stateOf(host);
      await host.run(AGENT);
      const after = stateOf(host);
      expect(await killed(host, ["undo", "--yes"], step)).toBe("SIGKILL");
      await host.cli(["undo", "--yes"]);
      expect(stateOf(host)).toEqual(before);
      await host.cli(["undo", "--yes"]);
      expect(stateOf(host)).toEqual(after);
    },
  );

  test.each([20, 35, 47, 58, 71])("at step %i of apply: apply again finishes it", async (step) => {
    const host = project(FILES);
    await host.run(AGENT, { copy: true });
    host.sh("sed -i s/9/user/ d/1");
    expect(await killed(host, ["apply"], step)).toBe("SIGKILL");
    expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
    expect(host.sh("git status -sb; grep '[a-z]' d/1")).toBe(
      "## topic\n M d/1\n?? n/\nagent\nuser",
    );
  });
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

test.skipIf(!canMount)(
  "on a full disk no file is cut short, and undo can be repeated",
  async () => {
    const host = project("echo one > a.txt");
    await host.run("echo agent > a.txt");
    const script = `cp -a . $TOP/saved; mount -t tmpfs -o size=1m none $PWD; cd $PWD; cp -a $TOP/saved/. .; cat /dev/zero > fill 2> /dev/null
    undo() { SANDBOX_HOME=${host.stateDir} node ${BIN} undo one -y 2>&1 | grep -o 'the disk is full'; cat a.txt; }; undo; rm fill; undo`;
    writeFileSync(join(host.top, "script"), script);
    expect(host.sh("unshare -rm bash $TOP/script")).toBe("the disk is full\nagent\none");
  },
);

describe("retention", () => {
  test("old runs go by number and by size, but never unapplied work or what was just undone", async () => {
    const host = project("touch f");
    await host.run("echo work > g", { name: "held", copy: true });
    for (const name of "abcd") await host.run(`head -c 100000 /dev/urandom > ${name}`, { name });
    await host.cli(["undo", "a", "--yes"]);
    await trimRuns(host.stateDir, host.path, { records: 3, extraBytes: 2 ** 30 });
    expect(names(host).slice(1)).toEqual(["d", "c", "a", "held"]);
    await trimRuns(host.stateDir, host.path, { records: 40, extraBytes: 50_000 });
    expect(names(host).slice(1)).toEqual(["d", "a", "held"]);
  });

  test("dropping and pruning spare unapplied work and a run that is going", async () => {
    const host = project();
    await host.run("git commit -q --allow-empty -m x", { name: "held", copy: true });
    await host.run("git status", { name: "idle", copy: true });
    await host.open({ name: "going" });
    const [going, , held] = listRuns(host.stateDir);
    await expect(dropRun(host.stateDir, going, true)).rejects.toThrow("still running");
    await expect(dropRun(host.stateDir, held)).rejects.toThrow("never applied");
    await pruneRuns(host.stateDir);
    expect(names(host)).toEqual(["going", "held"]);
  });

  test("a log that one call keeps writing is stored once", async () => {
    const host = project("");
    const { call } = await host.open();
    for (let count = 0; count < 5; count++) await call("head -c 300000 /dev/urandom >> out");
    expect(host.sh("ls ../state/workspaces/projects/*/history/*/versions | wc -l")).toBe("1");
  });
});
