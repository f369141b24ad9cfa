import { join } from "node:path";
import { expect, test } from "vitest";
import { listRuns } from "../../../workspace/state/records.ts";
import { holdsUnappliedWork } from "../../../workspace/state/retention.ts";
import { fingerprint, project, REPO } from "../../support/workspace.ts";

const copy = { copy: true };
const isHeld = (host) =>
  holdsUnappliedWork(
    host.stateDir,
    listRuns(host.stateDir).find((run) => run.copy),
  );
const STATE = "git log --format=%s; git status --short --branch";

test("the project is untouched until apply, which brings commits and loose changes, and can be undone", async () => {
  const host = project(`${REPO}; echo mine > draft`);
  const before = fingerprint(host.path);
  await host.run(
    "echo two > a.txt; git commit -qam agent; git tag -am v v1; git gc -q; echo 21 >> src/b.txt; ln -s a.txt l; cat draft",
    copy,
  );
  expect(fingerprint(host.path)).toEqual(before);
  expect((await host.cli(["diff"])).stdout).toContain("+two");
  expect(await isHeld(host)).toBe(true);
  expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
  expect(host.sh(`${STATE}; git tag; git fsck`)).toBe(
    "agent\nfirst\n## main\n M src/b.txt\n?? draft\n?? l\nv1",
  );
  expect(await isHeld(host)).toBe(false);
  expect((await host.cli(["apply"])).stderr).toContain("Nothing to apply");
  await host.cli(["undo", "one", "--yes"]);
  expect(fingerprint(host.path, /^\.git\/objects/)).toEqual(
    Object.fromEntries(Object.entries(before).filter(([path]) => !path.startsWith(".git/objects"))),
  );
  expect(await isHeld(host)).toBe(true);
});

test("edits to different lines of one file are merged, with no repository", async () => {
  const host = project("seq 20 > f");
  await host.run("sed -i s/^1$/agent/ f; chmod +x f", copy);
  host.sh("sed -i s/^20$/user/ f");
  await host.cli(["apply"]);
  expect(host.sh("test -x f; grep '[a-z]' f")).toBe("agent\nuser");
});

test("commits on both sides give a merge commit", async () => {
  const host = project();
  await host.run("sed -i s/^1$/agent/ src/b.txt; git commit -qam agent", copy);
  host.sh("sed -i s/^20$/user/ src/b.txt; git commit -qam user");
  await host.cli(["apply"]);
  expect(
    host.sh(
      "git status -s; git log -1 --format=%s; git log -1 --format=%s HEAD^2; grep -c '[a-z]' src/b.txt",
    ),
  ).toBe("Merge the work of one\nagent\n2");
});

test.each([
  [
    "a new branch",
    REPO,
    "git checkout -qb topic; echo x > a.txt; git commit -qam agent",
    "agent\nfirst\n## topic",
  ],
  ["an amended commit", REPO, "git commit -q --amend -m better", "better\n## main"],
  [
    "a detached HEAD",
    REPO,
    "git checkout -q --detach; git rm -q a.txt; git commit -qm agent",
    "agent\nfirst\n## HEAD (no branch)",
  ],
  [
    "a first commit",
    "git init -qb main",
    "touch f; git add f; git commit -qm agent",
    "agent\n## main",
  ],
  [
    "a new repository",
    "touch f",
    "git init -qb main; git add f; git commit -qm agent",
    "agent\n## main",
  ],
  [
    "SHA-256",
    REPO.replace("init", "init --object-format=sha256"),
    "git commit -q --allow-empty -m agent",
    "agent\nfirst\n## main",
  ],
  [
    "a shallow clone",
    `(mkdir ../o; cd ../o; ${REPO}; git commit -q --allow-empty -m second); git clone -q --depth 1 file://$TOP/o .; git remote rm origin`,
    "git commit -q --amend --allow-empty -m z; git commit -q --allow-empty -m agent",
    "agent\nz\n## main",
  ],
])("apply follows %s", async (_, setup, agent, state) => {
  const host = project(setup);
  await host.run(agent, copy);
  expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
  expect(host.sh(STATE)).toBe(state);
});

test("each of the agent's stashes is kept as a branch, and none of the user's", async () => {
  const host = project(`${REPO}; echo mine > a.txt; git stash -q`);
  await host.run("for text in older newer; do echo $text > a.txt; git stash -q; done", copy);
  await host.cli(["apply"]);
  expect(host.sh("git show sandbox/one{,-2}:a.txt; git branch | wc -l")).toBe("newer\nolder\n3");
});

test("a conflict changes no file, and leaves a branch", async () => {
  const host = project(`echo '*.log' > .gitignore; ${REPO}`);
  await host.run(
    `echo agent > a.txt; git commit -qam agent; echo n > $'é "q\\n'; touch x.log .env out; echo out > .gitignore; rm src/b.txt`,
    copy,
  );
  host.sh("echo user > a.txt");
  const before = fingerprint(host.path, /^\.git$/);
  for (const _ of [1, 2]) {
    expect(await host.cli(["apply"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/both changed a.txt\n.*git merge sandbox\/one\n/),
    });
  }
  expect(fingerprint(host.path, /^\.git$/)).toEqual(before);
  expect(host.sh("git show sandbox/one~:a.txt; git ls-tree -rz --name-only sandbox/one")).toBe(
    'agent\n.gitignore\0a.txt\0é "q\n\0',
  );
  expect(await isHeld(host)).toBe(true);
});

test.each([
  ["deleted against changed", "echo x >> src/b.txt", "rm src/b.txt"],
  ["added on both sides", "echo x > new", "echo y > new"],
  ["binary", "printf '\\0x' >> a.txt", "printf '\\0y' >> a.txt"],
  [
    "a file in a folder that became a symlink",
    "echo x > src/new",
    "mv src ../outside; ln -s ../outside src",
  ],
  ["a file over a folder in use", "rm -r src; echo x > src", "echo y > src/new"],
])("%s is a conflict, which --force settles and undo takes back", async (_, agent, user) => {
  const host = project("echo one > a.txt; mkdir src; seq 20 > src/b.txt");
  await host.run(agent, copy);
  host.sh(user);
  const before = fingerprint(host.top, /^state/);
  expect(await host.cli(["apply"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("The agent's files are in"),
  });
  expect(await host.cli(["apply", "--force"])).toMatchObject({ exitCode: 0 });
  expect(host.sh("grep -rlax '.*x' .")).not.toBe("");
  await host.cli(["undo", "--yes"]);
  expect(fingerprint(host.top, /^state/)).toEqual(before);
});

test("secrets stay out of the copy, and are neither deleted nor overwritten by apply", async () => {
  const host = project(
    `echo hunter2 > .env; ${REPO}; echo hunter2 > x.key; git remote add o https://u:hunter2@example.com; mkdir node_modules; touch node_modules/p`,
  );
  await host.run(
    "test -e node_modules/p; if grep -r hunter2 .; then exit 1; fi; echo z > a.txt; git add -A . ':!node_modules'; git commit -qm agent; echo mine > x.key",
    copy,
  );
  expect((await host.cli(["apply"])).stderr).toContain(
    "Not applied, since it is hidden or protected: x.key",
  );
  expect(host.sh("cat .env x.key; git show --format= --name-only; git ls-files -v .env")).toBe(
    "hunter2\nhunter2\na.txt\nH .env",
  );
});

test("nothing in the copy's .git but objects and refs comes back", async () => {
  const host = project();
  const settings = () => fingerprint(join(host.path, ".git"), /^(objects|refs\/heads|logs|index)/);
  const before = settings();
  await host.run(
    `git commit -q --allow-empty -m agent; git replace HEAD HEAD~; git init -q n; git -C n config core.pager evil
    git config core.pager evil; touch .git/hooks/pre-commit s; chmod 4755 s; echo ../x > .git/commondir`,
    copy,
  );
  expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
  expect(settings()).toEqual(before);
  expect(host.sh("git log -1 --format=%s; git -C n config core.pager || stat -c %a s")).toBe(
    "agent\n755",
  );
});

test("a commit with a .git in its tree is refused whole", async () => {
  const host = project();
  await host.run(
    `echo x > a.txt; tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:src) | git mktree); git branch evil $(git commit-tree $tree -m x)`,
    copy,
  );
  expect(await host.cli(["apply"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(".git"),
  });
  expect(host.sh("cat a.txt; git branch")).toBe("one\n* main");
});

test.skipIf(process.getuid() !== 0)(
  "under root (only), all stays the project owner's",
  async () => {
    const host = project(`echo s > .env; ${REPO}; chown -R 4321:4321 .`);
    await host.run(
      "git config --global safe.directory '*'; git checkout -qb a/b; mkdir n; touch n/n; git add -A; git commit -qm agent",
      copy,
    );
    expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
    await host.run("rm -r src");
    await host.cli(["undo", "--yes"]);
    expect(host.sh("cat n/n src/b.txt > /dev/null; find . -not -uid 4321")).toBe("");
  },
);

test("a run in the project itself has nothing to apply", async () => {
  const host = project();
  await host.run("true");
  expect(await host.cli(["apply"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("nothing to apply"),
  });
});

const FORKED = `${REPO}; git checkout -qb t; echo t > a.txt; git commit -qam t; git checkout -q main; echo m > a.txt; git commit -qam m`;

test.each([
  ["merge", "echo m > a.txt; git commit -qam both", "both"],
  ["merge", "git merge --abort", "m"],
  ["rebase", "echo both > a.txt; git add a.txt; GIT_EDITOR=true git rebase --continue", "m"],
])("the user's %s is over once the agent has ended it (%s)", async (operation, agent, subject) => {
  const host = project(`${FORKED}; git ${operation} t || true`);
  await host.run(agent, copy);
  expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
  expect(host.sh("git status; git log -1 --format=%s")).toBe(
    `On branch main\nnothing to commit, working tree clean\n${subject}`,
  );
});

test("a rebase that the agent left half-way is applied only by force", async () => {
  const host = project(FORKED);
  await host.run("git rebase t || true", copy);
  expect(await host.cli(["apply"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("rebase unfinished"),
  });
  expect(host.sh("git status -sb")).toBe("## main");
  await host.cli(["apply", "--force"]);
  expect(host.sh("test ! -e .git/rebase-merge; cat a.txt")).toContain("<<<<<<<");
});

test("files that need a filter are not committed without it, and changes to them still come back", async () => {
  const host =
    project(`git config --global filter.lfs.clean 'tr a-z A-Z'; echo '*.bin filter=lfs' > .gitattributes
    echo data | tee kept.bin > edited.bin; ${REPO}`);
  await host.run(
    "unset HOME; echo two | tee a.txt > edited.bin; git add -A; git commit -qm agent",
    copy,
  );
  await host.cli(["apply"]);
  expect(host.sh("git show --format= --name-only; git status -s")).toBe("a.txt\n M edited.bin");
});

test("when the latest copy has nothing, an earlier one with work is named", async () => {
  const host = project();
  await host.run("touch work", { ...copy, name: "earlier" });
  await host.run("true", copy);
  expect((await host.cli(["apply"])).stderr).toMatch(
    /^Nothing to apply from one.\n.*sandbox apply earlier$/,
  );
});
