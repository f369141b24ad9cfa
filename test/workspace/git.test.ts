import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { decideGit } from "../../workspace/git/decide.ts";
import { project, REPO } from "../support/workspace.ts";

const STATE = "git status -sb; git show-ref --heads --tags; git stash list; git ls-files -s";
const COMMIT = "echo two > a.txt; git commit -qam agent";
const ORIGIN = `(mkdir ../origin; cd ../origin; ${REPO}; git commit -q --allow-empty -m second)`;

describe("state", () => {
  const WORK = `git switch -qc topic; echo x > a.txt; git commit -qam x; git tag -m v v1; git branch -D old -q
    echo y > a.txt; git stash -q; echo z > a.txt; git stash -q; git stash drop -q; git mv a.txt moved; git branch -q -u origin/main`;
  const CLONE = `${ORIGIN}; git clone -q ../origin .; git branch old`;

  test("branches, tags, HEAD, index, stash and upstreams come out", async () => {
    const host = project(CLONE);
    const { output } = await host.run(`${WORK}; ${STATE}`);
    expect(host.sh(STATE)).toBe(output);
    expect(output).toContain("topic...origin/main");
  });

  test("and go in", async () => {
    const host = project(CLONE);
    const { call } = await host.open();
    host.sh(WORK);
    expect(await call(STATE)).toBe(host.sh(STATE));
  });

  test("config and hooks go in without credentials, and never come out", async () => {
    const host =
      project(`${REPO}; git remote add origin https://me:made-up@example.com/x; git config credential.helper '!echo made-up'
      git config http.extraHeader made-up; git config commit.gpgsign true; git config --global core.autocrlf input
      printf '#!/bin/sh\\necho hooked\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
    const before = host.sh("cat .git/config .git/hooks/pre-commit");
    const { output, told } =
      await host.run(`export HOME=/nowhere; git config core.autocrlf; git remote get-url origin; git commit -q --allow-empty -m x 2>&1
      git config core.pager evil; echo evil > .git/hooks/pre-commit; git remote add evil ext::evil; git config branch.main.remote evil; git config branch.main.merge refs/heads/x`);
    expect(output).toBe("input\nhttps://example.com/x\nhooked");
    expect(told).toContain("not signed");
    expect(host.sh("cat .git/config .git/hooks/pre-commit; grep -rl made-up ../disk || true")).toBe(
      before,
    );
  });

  test("a branch that both moved is kept under another name", async () => {
    const host = project();
    const { agent, call } = await host.open();
    agent(COMMIT);
    host.sh("git commit -q --allow-empty -m user");
    expect(await call("git log -1 --format=%s")).toBe("user");
    expect(host.sh("git log -1 --format=%s main; git log -1 --format=%s sandbox/one")).toBe(
      "user\nagent",
    );
  });

  test("removing .git inside deletes nothing on the host", async () => {
    const host = project(`${REPO}; git branch other`);
    const { call } = await host.open();
    await call("rm -rf .git; git init -qb main");
    expect(await call("git branch | xargs")).toBe("* main other");
    await call("rm -rf .git");
    expect(await call("git log --format=%s")).toBe("first");
    expect(host.sh("git status -s; git branch | xargs")).toBe("* main other");
  });

  test("a tree that holds a .git is not taken", async () => {
    const host = project();
    const { told } =
      await host.run(`tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:src) | git mktree)
      git branch evil $(git commit-tree -m evil $tree)`);
    expect(told).toContain("have not crossed");
    expect(host.sh("git branch; git fsck")).toBe("* main");
  });
});

describe("merges and rebases", () => {
  const FORKED = `${REPO}; git switch -qc up; echo up > a.txt; git commit -qam up; git switch -q main; echo main > a.txt; git commit -qam main`;

  test("nothing crosses during the agent's, and a later run goes on with it", async () => {
    const host = project(FORKED);
    expect((await host.run("git rebase up > /dev/null 2>&1 || true")).told).toContain("unfinished");
    expect(host.sh("git status -sb")).toBe("## main");
    await host.run("echo both > a.txt; git add .; GIT_EDITOR=true git rebase --continue");
    expect(host.sh("git status -sb; cat a.txt; git log --format=%s | xargs")).toBe(
      "## main\nboth\nmain up first",
    );
  });

  test("nothing crosses during the user's, and all does afterwards", async () => {
    const host = project(FORKED);
    const { call } = await host.open();
    host.sh("git merge up || true");
    expect(await call("cat a.txt; touch new")).toBe("main");
    expect(host.sh("ls | xargs")).toBe("a.txt src");
    host.sh("echo both > a.txt; git commit -qam merged");
    expect(await call("cat a.txt; git log -1 --format=%s")).toBe("both\nmerged");
    expect(host.sh("git status -s")).toBe("?? new");
  });

  test.each([
    ["merge", "git commit -qam merged"],
    ["rebase", "git add .; GIT_EDITOR=true git rebase --continue"],
  ])("the agent can finish a %s that the user began before the run", async (command, finish) => {
    const host = project(`${FORKED}; git ${command} up || true`);
    await host.run(`git status -s | grep UU; echo both > a.txt; ${finish}`);
    expect(host.sh("git status | xargs; git merge-base --is-ancestor up main")).toBe(
      "On branch main nothing to commit, working tree clean",
    );
  });
});

describe("layouts", () => {
  test.each([
    ["a linked worktree", `${ORIGIN}; git -C ../origin worktree add -qb topic ../project`],
    [
      "a worktree of a bare repository",
      `${ORIGIN}; git clone -q --bare ../origin ../bare; git -C ../bare worktree add -q ../project main`,
    ],
    ["a separate git folder", `${ORIGIN}; git clone -q --separate-git-dir ../git ../origin .`],
    ["a .git that is a symlink", `${REPO}; mv .git ../git; ln -s ../git .git`],
    ["a shallow clone", `${ORIGIN}; git clone -q --depth 1 file://$TOP/origin .`],
    ["a clone with borrowed objects", `${ORIGIN}; git clone -q --shared ../origin .`],
    [
      "a partial clone",
      `${ORIGIN}; git -C ../origin config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$TOP/origin .`,
    ],
    ["a sparse checkout", `${REPO}; git sparse-checkout set nothing`],
    ["SHA-256", REPO.replace("init", "init --object-format=sha256")],
    ["a detached HEAD", `${REPO}; git switch -q --detach`],
  ])("a commit works in %s", async (_, setup) => {
    const host = project(setup);
    expect((await host.run(`git status -s; git log > /dev/null; ${COMMIT}`)).output).toBe("");
    expect(host.sh("git status -s; git log -1 --format=%s")).toBe("agent");
  });

  test("a folder of worktrees beside their bare repository", async () => {
    const host = project(
      `${ORIGIN}; git clone -q --bare ../origin .bare; echo 'gitdir: ./.bare' > .git; git worktree add -q main`,
    );
    await host.run(`git log > /dev/null; cd main; ${COMMIT}`);
    expect(host.sh("cd main; git status -s; git log -1 --format=%s")).toBe("agent");
  });

  test("submodules", async () => {
    const host = project(
      `${ORIGIN}; ${REPO}; git -c protocol.file.allow=always submodule -q add ../origin lib; git commit -qm lib`,
    );
    const { output } = await host.run(
      `git submodule status | cut -c1; (cd lib; ${COMMIT}); git commit -qam bump`,
    );
    expect(output).toBe("");
    expect(host.sh("git status -s; git log -1 --format=%s; git -C lib log -1 --format=%s")).toBe(
      "bump\nagent",
    );
  });

  test("a subfolder gets the repository's tracked files, and changes to those are held", async () => {
    const host = project(`${REPO}; touch untracked`);
    const { output, told } = await host.run(
      "ls .. | xargs; echo x > b.txt; git commit -qam agent; echo x > ../a.txt",
      { project: `${host.path}/src` },
    );
    expect(output).toBe("a.txt src");
    expect(told).toMatch(/Held.*a\.txt/);
    expect(host.sh("git status -s; git log -1 --format=%s")).toBe("?? untracked\nagent");
  });

  test("a branch that another worktree is on is not moved", async () => {
    const host = project(`${REPO}; git worktree add -qb busy ../other`);
    await host.run(`git switch -q busy; ${COMMIT}; git worktree prune`);
    expect(host.sh("git status -sb; git -C ../other status -s; git log -1 --format=%s busy")).toBe(
      "## sandbox/one\nfirst",
    );
  });

  test("worktrees of one repository share its history", async () => {
    const host = project(`${REPO}; git worktree add -q ../other`);
    await host.run("true");
    const objects = () =>
      host.sh("find ../disk -path '*/sha1/*' -type f -o -path '*/objects/??/*' | sort");
    const before = objects();
    await host.run("git log", { project: `${host.top}/other` });
    expect(objects()).toBe(before);
  });

  test("a repository that the agent makes comes out bare of config and hooks, and undo removes it", async () => {
    const host = project("echo 1 > app; echo made-up > .env");
    await host.run(
      "git init -qb main; git config core.pager evil; git add -A; git commit -qm first",
    );
    expect(host.sh("git status -sb; git ls-files; git config core.pager || true")).toBe(
      "## main\n?? .env\napp",
    );
    await host.cli(["undo", "--yes"]);
    expect((await host.run("ls -A", { name: "two" })).output).toBe("app");
    expect(host.sh("ls -A | xargs")).toBe(".env app");
  });

  test("LFS files are committed as pointers, and their content comes out", async () => {
    const filter = packagePath("images/rootfs/opt/sandbox/lfs-filter");
    const use = `git config filter.lfs.clean '${filter} clean'; git config filter.lfs.smudge '${filter} smudge'`;
    const host = project(
      `git init -qb main; git config lfs.storage $PWD/.git/lfs; ${use}; echo '*.bin filter=lfs' > .gitattributes; echo old > a.bin; git add .; git commit -qm first`,
    );
    const { output } = await host.run(
      `${use}; git status -s; echo new > a.bin; git commit -qam new; git checkout -q HEAD~ a.bin; cat a.bin; git commit -qm back`,
    );
    expect(output).toBe("old");
    expect(host.sh("git show HEAD~:a.bin | head -c 7; git checkout -q HEAD~; cat a.bin")).toBe(
      "versionnew",
    );
  });

  test("files of a filter that is not inside are not committed as they are on disk", async () => {
    const host = project(
      `git init -qb main; git config filter.crypt.clean rev; git config filter.crypt.smudge rev; echo 'x filter=crypt' > .gitattributes; echo plain > x; git add .; git commit -qm first`,
    );
    await host.run("touch new; git add -A; git commit -qm agent");
    expect(host.sh("git show HEAD:x")).toBe("nialp");
  });
});

test("whatever both sides did to their refs, each tip of the user's and each new one of the agent's is kept", async () => {
  const names = fc.constantFrom(
    "refs/heads/a",
    "refs/heads/A",
    "refs/heads/a/b",
    "refs/heads/c",
    "refs/tags/t",
  );
  const refs = fc.dictionary(
    names,
    fc.constantFrom(..."1234").map((digit) => digit.repeat(40)),
  );
  const state = refs.map((some) => ({ HEAD: "ref: refs/heads/main", ...some }));
  const facts = {
    runName: "one",
    isHidden: () => false,
    isAncestor: async () => false,
    overwritesHidden: async () => false,
  };
  const holds = async (base, host, inside, branchesInUse) => {
    const { agreed } = await decideGit({ base, host, inside }, { ...facts, branchesInUse });
    for (const key of Object.keys(host)) {
      if (host[key] !== base[key] || branchesInUse.includes(key))
        expect(agreed[key]).toBe(host[key]);
    }
    for (const key of Object.keys(inside)) {
      if (inside[key] !== base[key]) expect(Object.values(agreed)).toContain(inside[key]);
    }
  };
  await fc.assert(fc.asyncProperty(state, state, state, fc.array(names, { maxLength: 1 }), holds), {
    seed: 13,
    numRuns: 500,
  });
});
