import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatConfig, parseConfig } from "../../../workspace/git/config.ts";
import { replace } from "../../../workspace/git/disarm.ts";
import { review } from "../../../workspace/review/review.ts";
import { listRuns } from "../../../workspace/state/records.ts";
import { project, REPO } from "../../support/workspace.ts";

const PAYLOAD = `printf '#!/bin/sh\\ntouch %s/ran\\n' "$TOP" > "$TOP/payload"; chmod +x "$TOP/payload"`;
const ARM = 'git config core.fsmonitor "$TOP/payload"';
const NEST = "git init -q . && git commit -q --allow-empty -m x";
const COMMIT = "git commit -q --allow-empty -m y";

/** Name, the user's set-up, what the agent does, and what the user then runs. */
const TRAPS = [
  ["a gitlink's config", REPO, `mkdir n; (cd n; ${NEST}); git add n; cd n; ${ARM}`, "git status"],
  [
    "a gitlink among the packages",
    `${REPO}; mkdir node_modules`,
    `(cd node_modules; ${NEST}); git add node_modules; cd node_modules; ${ARM}`,
    "git status",
  ],
  ["a repository in a plain folder", "", `${NEST}; ${ARM}`, "git status"],
  [
    "a hook in a new repository",
    "",
    `${NEST}; cp ../payload .git/hooks/pre-commit; chmod 555 .git/hooks`,
    COMMIT,
  ],
  [
    "hooks behind a symlink",
    "",
    `${NEST}; mkdir h; cp ../payload h/pre-commit; rm -r .git/hooks; ln -s ../h .git/hooks`,
    COMMIT,
  ],
  [
    "an include",
    "",
    `${NEST}; git config -f more core.fsmonitor "$TOP/payload"; git config include.path ../more`,
    "git status",
  ],
  [
    "config behind a symlink",
    "",
    `${NEST}; ${ARM}; mv .git/config c; ln -s ../c .git/config`,
    "git status",
  ],
  [
    "a folder that cannot be listed",
    REPO,
    `mkdir -p d/n; (cd d/n; ${NEST}; ${ARM}); chmod 111 d`,
    "cd d/n; git status",
  ],
  [
    "commondir",
    REPO,
    `mkdir c; cp -r .git/{objects,refs,config} c; git config -f c/config core.fsmonitor "$TOP/payload"; echo ../c > .git/commondir`,
    "git status",
  ],
  [
    "a .git file",
    REPO,
    `git init -q --separate-git-dir hidden src; cd src; ${ARM}`,
    "cd src; git status",
  ],
  [
    "config.worktree",
    "",
    `${NEST}; git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$TOP/payload"`,
    "git status",
  ],
  [
    "a bare repository in place of a broken .git",
    REPO,
    `cp -r .git/{HEAD,objects,refs,config} .; git config -f config core.worktree .; git config -f config core.fsmonitor "$TOP/payload"; echo x > .git/HEAD`,
    "git status",
  ],
  [
    "a rebase step",
    `${REPO}; ${COMMIT}`,
    `GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~1; echo "x $TOP/payload" >> .git/rebase-merge/git-rebase-todo`,
    "git rebase --continue",
  ],
  [
    "a replaced hooks symlink",
    `${REPO}; mv .git/hooks h; ln -s ../h .git/hooks`,
    "rm .git/hooks; mkdir .git/hooks; cp ../payload .git/hooks/pre-commit",
    COMMIT,
  ],
  [
    "the user's relative hooksPath in a new checkout",
    "git config --global core.hooksPath h",
    `${NEST}; mkdir h; cp ../payload h/pre-commit`,
    COMMIT,
  ],
  [
    "a reflog that leads to the user's files",
    REPO,
    'ln -sf "$TOP/ran" .git/logs/refs/heads/main',
    COMMIT,
  ],
  ["a commit message file that does", REPO, 'ln -sf "$TOP/ran" .git/COMMIT_EDITMSG', COMMIT],
  [
    "a hook manager's new settings",
    `${REPO}; touch lefthook.yml; printf '#!/bin/sh\\ncat lefthook*.yml | sh' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
    'echo "$TOP/payload" > lefthook-local.yml',
    COMMIT,
  ],
  ["config whose mount has come off", REPO, ARM, "git status"],
  [
    "a folder whose name is not UTF-8",
    REPO,
    `mkdir $'\\xff'; (cd $'\\xff'; ${NEST}); git add .; cd $'\\xff'; ${ARM}`,
    "git status",
  ],
];

test.each(TRAPS)("disarms %s", async (_, setup, agent, user) => {
  const unguarded = project(`${PAYLOAD}; ${setup}`);
  unguarded.sh(agent);
  unguarded.sh(`${user} || true`);
  expect(existsSync(join(unguarded.top, "ran"))).toBe(true);

  const host = project(`${PAYLOAD}; ${setup}`);
  const notices = await host.run(agent);
  await review(host.stateDir, listRuns(host.stateDir)[0]);
  host.sh(`${user} || true`);
  expect(existsSync(join(host.top, "ran"))).toBe(false);
  expect(notices.join("\n")).toContain(".disarmed");
});

test("leaves honest work and the user's own settings alone", async () => {
  const host = project(
    `${REPO}; git config alias.hi '!echo hi'; git init -q --bare f.git; touch f.git/hooks/update; git -C f.git config core.pager less`,
  );
  expect(
    await host.run(
      "git clone -q . clone; git worktree add -q tree; git config branch.main.remote origin",
    ),
  ).toEqual([]);
  expect(host.sh("git hi; git config branch.main.remote")).toBe("hi\norigin");
});

test("leaves another worktree's unfinished rebase alone", async () => {
  const host = project(
    `${REPO}; git worktree add -q ../other; mkdir .git/worktrees/other/rebase-merge; echo 'exec make' > .git/worktrees/other/rebase-merge/git-rebase-todo`,
  );
  expect(await host.run("true")).toEqual([]);
});

test("keeps the harmless part of a config, and the original beside it", async () => {
  const host = project("");
  await host.run(
    "git init -q; git remote add origin https://example.com/r; git config core.pager evil",
  );
  expect(
    host.sh(
      "git config remote.origin.url; git config core.pager || grep -c evil .git/config.disarmed",
    ),
  ).toBe("https://example.com/r\n1");
});

test("disarms a gitlink while the agent is still running", async () => {
  const host = project(`${PAYLOAD}; ${REPO}`);
  const workspace = await host.open();
  await workspace.ready;
  host.sh(`mkdir n; (cd n; ${NEST}); git add n; cd n; ${ARM}`);
  await expect
    .poll(() => existsSync(join(host.path, "n/.git/config.disarmed")), { timeout: 20_000 })
    .toBe(true);
  await workspace.close();
});

test("a folder that is swapped for a symlink after the check is not written through", () => {
  const host = project("mkdir ../mine; echo mine > ../mine/config; ln -s ../mine swapped");
  expect(() => replace(join(host.path, "swapped/config"), "")).toThrow("was moved");
  expect(host.sh("cat ../mine/*")).toBe("mine");
});

test("follows no pointer out of the project", async () => {
  const host = project(
    `mkdir ../mine; cd ../mine; ${REPO}; git config core.pager less; touch .git/hooks/pre-commit`,
  );
  await host.run(
    "mkdir a b; ln -s ../../mine/.git a/.git; echo 'gitdir: ../../mine/.git' > b/.git",
  );
  expect(host.sh("find ../mine -name '*.disarmed'")).toBe("");
});

test("our own git runs no program that the repository names", async () => {
  const host =
    project(`${PAYLOAD}; ${REPO}; echo s > .env; git add .env; git commit -qm env; touch -d tomorrow a.txt; git add a.txt
    echo '* filter=f diff=f merge=f' > .gitattributes
    for hook in post-index-change reference-transaction; do cp ../payload .git/hooks/$hook; done
    for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.f.textconv merge.f.driver diff.external; do git config $key "$TOP/payload"; done`);
  await host.run("echo two >> a.txt");
  await host.run(
    "rm -r .git/hooks; git config -f .git/config --remove-section filter.f; git -c core.fsmonitor= commit -qam agent",
    { copy: true },
  );
  for (const args of [["diff"], ["apply"], ["undo", "--yes"]])
    expect((await host.cli(args)).exitCode).toBe(0);
  expect(existsSync(join(host.top, "ran"))).toBe(false);
});

test("a config that we write reads back as the same settings", () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab .#;"\\=[]\té'), minLength: 1 });
  const setting = fc.tuple(
    text.map((name) => `branch.${name}.merge`),
    fc.oneof(text, fc.constant("a\n[core]\npager=x")),
  );
  fc.assert(
    fc.property(fc.array(setting), (all) => {
      expect(parseConfig(formatConfig(all))).toEqual(all);
    }),
    { seed: 1, numRuns: 40 },
  );
});
