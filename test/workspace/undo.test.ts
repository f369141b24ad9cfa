import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listRuns } from "../../workspace/state/records.ts";
import { undoChanges } from "../../workspace/undo.ts";
import { fingerprint, project, REPO } from "../support/workspace.ts";

const RICH = `${REPO}; git tag v1; echo wip >> a.txt; git stash -q; echo staged > s; git add s; echo more >> s
  echo 'data/' > .gitignore; mkdir -p data empty/deep locked; head -c 300000 /dev/urandom > data/db; echo k > .env
  printf 'a\\r\\n' > crlf; ln -s a.txt link; ln -s /nowhere dangling; echo x > tool; chmod 750 tool; echo r > locked/r; chmod 555 locked
  echo n > $'new\\nline'; mkdir $'caf\\xe9'; echo l > $'caf\\xe9/\\xff'; mkdir many; (cd many; touch $(seq 600))`;

test.each([
  [
    "edits and commits",
    "echo z > a.txt; git rm -q src/b.txt; git checkout -qb new; git commit -qam x; git tag -d v1; git stash drop",
  ],
  [
    "a rewritten history",
    "git commit -q --amend -m z; git reflog expire --expire=now --all; git gc -q --prune=now",
  ],
  ["everything removed", "chmod -R u+w .; find . -mindepth 1 -delete"],
  [
    "swapped types",
    "rm a.txt link; mkdir a.txt; touch a.txt/x link; rm -r src data; echo f > src; ln -s empty data; rmdir empty/deep",
  ],
  [
    "modes",
    "chmod 644 tool; chmod 700 src .; chmod u+w locked; echo w > locked/w; chmod 555 locked",
  ],
  [
    "an edit that keeps size and time",
    "touch -r data/db t; printf X | dd of=data/db conv=notrunc; touch -r t data/db; rm t many/7; touch many/x",
  ],
  [
    "an object overwritten in place",
    "f=$(ls .git/objects/??/* | head -1); chmod u+w $f; echo junk > $f",
  ],
])("undo reverses %s, and can itself be undone", async (_, agent) => {
  const host = project(RICH);
  const before = fingerprint(host.path);
  await host.run("true", { name: "earlier" });
  await host.run(agent);
  const after = fingerprint(host.path);
  expect(after).not.toEqual(before);
  expect(await host.cli(["undo", "--yes"])).toMatchObject({ exitCode: 0 });
  expect(fingerprint(host.path)).toEqual(before);
  await host.cli(["undo", "--yes"]);
  expect(fingerprint(host.path)).toEqual(after);
});

test("undo gets past files and folders that the agent closed", async () => {
  const host = project();
  const before = fingerprint(host.path);
  await host.run("echo x > src/new; mkfifo pipe; chmod 0 a.txt src/new src");
  await host.cli(["undo", "--yes"]);
  expect(fingerprint(host.path)).toEqual(before);
});

test("undo writes through no planted link", async () => {
  const host = project(`${REPO}; mkdir ../outside; echo mine > ../outside/b.txt`);
  const [before, outside] = [fingerprint(host.path), fingerprint(join(host.top, "outside"))];
  await host.run(
    "rm -r src a.txt; ln -s ../outside src; ln ../outside/b.txt a.txt; ln -s ../outside/b.txt .sandbox-draft",
  );
  await host.cli(["undo", "--yes"]);
  expect([fingerprint(host.path), fingerprint(join(host.top, "outside"))]).toEqual([
    before,
    outside,
  ]);
});

test("undo restores any tree from any other", async () => {
  const name = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 });
  const steps = fc.array(
    fc.tuple(name, fc.constantFrom("file", "folder", "link", "remove"), fc.nat(3)),
    {
      maxLength: 12,
    },
  );
  const host = project("");
  const play = (script) => {
    for (const [parts, kind, number] of script) {
      const path = join(host.path, ...parts);
      try {
        mkdirSync(join(path, ".."), { recursive: true });
        rmSync(path, { recursive: true, force: true });
        if (kind === "file") writeFileSync(path, "x".repeat(number * 50_000));
        if (kind === "folder") mkdirSync(path);
        if (kind === "link") symlinkSync("abc."[number], path);
        else if (kind !== "remove") chmodSync(path, 0o700 + number);
      } catch {
        // A step below a file or a dangling link does nothing.
      }
    }
  };
  const holds = async (user, agent) => {
    play(user);
    const before = fingerprint(host.path);
    const workspace = await host.open();
    await workspace.ready;
    play(agent);
    await workspace.close();
    await undoChanges(host.stateDir, listRuns(host.stateDir)[0]);
    expect(fingerprint(host.path)).toEqual(before);
  };
  await fc.assert(fc.asyncProperty(steps, steps, holds), { seed: 1, numRuns: 60 });
});

test("packages that were there are left alone, new ones are removed, and tracked ones are restored", async () => {
  const host = project(
    `mkdir -p fixture/node_modules; echo t > fixture/node_modules/t; ${REPO}; mkdir node_modules .venv; touch .venv/pyvenv.cfg; echo 1 > node_modules/p`,
  );
  await host.run(
    "rm -r .venv; echo 2 > node_modules/p; echo u > fixture/node_modules/t; mkdir src/node_modules; touch src/node_modules/n",
  );
  expect((await host.json("diff")).uncovered.sort()).toEqual([".venv", "node_modules"]);
  expect((await host.cli(["undo", "--yes"])).stderr).toMatch(/in no snapshot: .*node_modules/);
  expect(host.sh("cat node_modules/p fixture/node_modules/t; ls src")).toBe("2\nt\nb.txt");
});

test.each(["true", "git gc -q"])(
  "undo in a linked worktree leaves the other worktrees' commits alone (%s)",
  async (pack) => {
    const host = project(
      `mkdir ../main; cd ../main; ${REPO}; git worktree add -q ../project; git pack-refs --all`,
    );
    await host.run(
      `echo x > a.txt; git commit -qam agent; cd ../main; echo y > a.txt; git commit -qam user; ${pack}`,
    );
    await host.cli(["undo", "--yes"]);
    expect(
      host.sh(
        "git log --format=%s; git status -s; cd ../main; git log --format=%s; git status -s; git fsck",
      ),
    ).toMatch(/^first\nuser\nfirst(\ndangling.*)*$/);
  },
);

test("undo in a linked worktree keeps the branches and stashes that another one made meanwhile", async () => {
  const host = project(`mkdir ../main; cd ../main; ${REPO}; git worktree add -q ../project`);
  await host.run(`git checkout -qb agent; cd ../main; git checkout -qb user; git commit -q --allow-empty -m user
    git checkout -q main; echo wip > a.txt; git stash -q`);
  await host.cli(["undo", "--yes"]);
  expect(host.sh("git branch --format='%(refname:short)'; git show stash:a.txt")).toBe(
    "main\nproject\nuser\nwip",
  );
});

test("undo covers another writable mount", async () => {
  const host = project("mkdir ../lib; echo 1 > ../lib/f");
  await host.run("echo 2 > ../lib/f", { extraMounts: [join(host.top, "lib")] });
  await host.cli(["undo", "--yes"]);
  expect(host.sh("cat ../lib/f")).toBe("1");
});

test("undo changes nothing without consent, in a dry run, or while the agent runs", async () => {
  const host = project();
  const workspace = await host.open();
  await workspace.ready;
  host.sh("echo x > a.txt");
  expect(await host.cli(["undo", "--yes"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("still at work"),
  });
  await workspace.close();
  expect(await host.cli(["undo"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect((await host.cli(["undo", "--dry-run"])).stdout).toBe("modified  a.txt");
  expect(host.sh("cat a.txt")).toBe("x");
});

test("a name means its newest run, from any folder", async () => {
  const host = project();
  await host.run("echo 1 > a.txt");
  await host.run("echo 2 > a.txt");
  await host.run("echo 3 > a.txt", { name: "other" });
  expect((await host.cli(["undo", "onr"])).stderr).toContain("Did you mean one?");
  expect((await host.cli(["undo"], { cwd: host.home })).stderr).toContain("No run is stored");
  await host.cli(["undo", "one", "--yes"], { cwd: host.home });
  expect(host.sh("cat a.txt")).toBe("1");
});
