import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { newRunId } from "../../common/state-folder.ts";
import { capture } from "../../workspace/snapshot/capture.ts";
import { Store } from "../../workspace/snapshot/store.ts";
import { projectFolder } from "../../workspace/state/folders.ts";
import { listRuns, recordFile } from "../../workspace/state/records.ts";
import { pruneRuns } from "../../workspace/state/retention.ts";
import { BIN } from "../support/cli.ts";
import { fingerprint, project, REPO } from "../support/workspace.ts";

const FILES = `mkdir d; for n in 1 2 3 4 5 6; do seq 9 > d/$n; done; ${REPO}`;
const AGENT =
  "sed -i s/1/agent/ d/*; rm -r src; echo f > src; git checkout -qb topic; git add -A; git commit -qm x; mkdir n; echo n > n/n";
const KILLER = packagePath("test", "workspace", "kill-at.cjs");

/** Runs a command that gets SIGKILL at its `step`th write, process start or removal. Says whether it came that far. */
async function killed(host, args, step) {
  const { signal } = await host.cli(args, {
    env: { NODE_OPTIONS: `--require ${KILLER}`, KILL_AT: String(step) },
  });
  return signal === "SIGKILL";
}

const moments = (max) =>
  fc.sample(fc.uniqueArray(fc.integer({ min: 1, max }), { minLength: 10, maxLength: 10 }), {
    seed: 8,
    numRuns: 1,
  })[0];

describe("SIGKILL", () => {
  test.each(moments(90))(
    "at step %i of undo: undo again finishes it, and that can be undone",
    async (step) => {
      const host = project(FILES);
      const before = fingerprint(host.path);
      await host.run(AGENT);
      const after = fingerprint(host.path);
      expect(await killed(host, ["undo", "--yes"], step)).toBe(true);
      await host.cli(["undo", "--yes"]);
      expect(fingerprint(host.path)).toEqual(before);
      await host.cli(["undo", "--yes"]);
      expect(fingerprint(host.path)).toEqual(after);
      expect(host.sh("ls ../state/workspaces/leases")).toBe("");
    },
  );

  test.each(moments(100))(
    "at step %i of apply: apply again finishes it, and that can be undone",
    async (step) => {
      const host = project(FILES);
      await host.run(AGENT, { copy: true });
      host.sh("sed -i s/9/user/ d/1");
      const before = fingerprint(host.path, /^\.git\/objects/);
      expect(await killed(host, ["apply"], step)).toBe(true);
      expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
      expect(host.sh("git status -sb; grep '[a-z]' d/1; git fsck")).toBe(
        "## topic\n M d/1\n?? n/\nagent\nuser",
      );
      await host.cli(["undo", "--yes"]);
      expect(fingerprint(host.path, /^\.git\/objects/)).toEqual(before);
    },
  );

  test("during a run: the watchdog disarms and tidies up, with no further command", async () => {
    const host = project(`${REPO}; echo x > .env; git add .env`);
    const options = JSON.stringify({
      id: newRunId(),
      name: "one",
      project: host.path,
      stateDir: host.stateDir,
      env: host.env,
    });
    const script = `const { openWorkspace } = await import("./workspace/workspace.ts");
      await (await openWorkspace(${options})).ready; console.log("ready"); setInterval(() => {}, 1000);`;
    const child = execa("node", ["--import", "tsx", "--input-type=module", "-e", script], {
      cwd: packagePath(),
      reject: false,
    });
    await new Promise((resolve) => child.stdout.once("data", resolve));
    host.sh("test -e .git/commondir; git init -q deep; git -C deep config core.pager evil");
    child.kill("SIGKILL");
    await expect
      .poll(() => readdirSync(join(host.stateDir, "workspaces/leases")), { timeout: 30_000 })
      .toEqual([]);
    expect(
      host.sh("test ! -e .git/commondir; git -C deep config core.pager || git ls-files -v .env"),
    ).toBe("H .env");
    expect(await host.cli(["undo", "--yes"])).toMatchObject({ exitCode: 0 });
    expect(existsSync(join(host.path, "deep"))).toBe(false);
  });
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

describe.skipIf(!canMount)("a full disk (needs user namespaces, for a small file system)", () => {
  /** Moves `folder` onto a file system with no room left, runs `script`, and then makes room for `afterwards`. */
  const whileFull = (host, folder, script, afterwards) => {
    writeFileSync(
      join(host.top, "script"),
      `cp -a ${folder} $TOP/saved; mount -t tmpfs -o size=4m none ${folder}; cp -a $TOP/saved/. ${folder}; cd ${host.path}
      mkdir $TOP/same; mount --bind ${folder} $TOP/same; exec 3> $TOP/same/fill; rm $TOP/same/fill; cat /dev/zero >&3 2> /dev/null
      sandbox() { SANDBOX_HOME=${host.stateDir} node ${BIN} "$@"; }
      { ${script}; } 2>&1; exec 3>&-; ${afterwards}`,
    );
    return host.sh("unshare -rm bash $TOP/script");
  };

  test("under the state folder: diff works, and undo changes nothing", async () => {
    const host = project();
    await host.run("echo agent > a.txt");
    const output = whileFull(
      host,
      host.stateDir,
      "sandbox diff --stat; sandbox undo -y; cat a.txt",
      "sandbox undo -y > /dev/null; cat a.txt",
    );
    expect(output).toMatch(/^modified +a.txt\n.*no space.*\n.*disk is full.*\nagent\none$/);
  });

  test("under the project: no file is cut short, and undo can be finished", async () => {
    const host = project("echo one > a.txt");
    await host.run("echo agent > a.txt");
    const output = whileFull(
      host,
      host.path,
      "sandbox undo -y; ls -A; cat a.txt",
      "sandbox undo -y > /dev/null; cat a.txt",
    );
    expect(output).toMatch(/no space.*\n.*disk is full.*\na.txt\nagent\none$/);
  });
});

test("a snapshot past the limit is refused before anything is copied", async () => {
  const host = project("truncate -s 3G huge");
  const store = new Store(host.stateDir, true);
  await expect(capture(store, { roots: [host.path], skipped: [] }, 2 ** 30)).rejects.toThrow(
    /needs 3 GiB.*huge/,
  );
  expect(readdirSync(store.folder)).toEqual([]);
});

describe("damaged state", () => {
  test.each([
    ["emptied", ": > $f"],
    ["removed", "rm $f"],
    ["altered", "printf X | dd of=$f bs=1 seek=99 conv=notrunc"],
  ])("with an object %s, undo changes nothing and the next run is whole", async (_, damage) => {
    const host = project("head -c 200000 /dev/zero > big; echo one > a.txt; sleep 0.05");
    await host.run("echo agent > a.txt; mv big moved");
    const after = fingerprint(host.path);
    host.sh(
      `for f in *-200000; do ${damage}; done; for f in $(grep -l one *); do ${damage}; done`,
      join(projectFolder(host.stateDir, host.path), "objects"),
    );
    expect(await host.cli(["undo", "--yes"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("snapshot is damaged"),
    });
    expect(fingerprint(host.path)).toEqual(after);
    await host.run("rm *");
    await host.cli(["undo", "--yes"]);
    expect(fingerprint(host.path)).toEqual(after);
  });

  test("a damaged record is named, is not passed over, and keeps its copy", async () => {
    const host = project();
    await host.run("echo 1 > a.txt", { name: "older" });
    await host.run("echo precious > work", { copy: true });
    const file = recordFile(host.stateDir, listRuns(host.stateDir)[0]);
    writeFileSync(file, '{"version":1,"id"');
    expect(await host.cli(["undo", "--yes"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(file),
    });
    expect(await host.cli(["undo", "older", "--yes"])).toMatchObject({ exitCode: 0 });
    await pruneRuns(host.stateDir);
    expect(host.sh("grep -rh precious ../state")).toBe("precious");
  });

  test("with every state file garbled, a run still gets its masks and its snapshot", async () => {
    const host = project("echo one > a.txt; echo s > .env; sleep 0.05");
    await host.run("true");
    host.sh(
      "touch ../state/workspaces/leases/x.json; for f in $(find ../state -type f); do echo junk > $f; done",
    );
    await host.run("test ! -s ../state/workspaces/empty; echo two > a.txt");
    await host.cli(["undo", "--yes"]);
    expect(host.sh("cat a.txt")).toBe("one");
  });
});
