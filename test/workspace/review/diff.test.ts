import { join } from "node:path";
import { expect, test } from "vitest";
import { project, REPO } from "../../support/workspace.ts";

test("diff lists files and refs, and prints a patch", async () => {
  const host = project(`${REPO}; touch gone mode`);
  await host.run(
    "echo two >> a.txt; git commit -qam x; rm gone; chmod 600 mode; mkdir empty new; echo n > new/f; mkdir -p node_modules/p; touch node_modules/p/{1,2}",
  );
  host.sh("sleep 0.05; echo later > mine");
  const { stdout } = await host.cli(["diff"], { cwd: join(host.path, "src") });
  expect(stdout).toContain("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+two");
  expect(stdout).toContain(
    [
      "modified  a.txt",
      "added     empty/",
      "deleted   gone",
      "added     mine  (changed after the run)",
      "mode      mode",
      "added     new/f",
      "added     node_modules/  (2 files)",
      "moved     refs/heads/main",
    ].join("\n"),
  );
  expect((await host.cli(["diff", "--stat"])).stdout).not.toContain("+two");
});

test("diff flags what would run on the host, and only that", async () => {
  const host = project(
    `${REPO}; echo '{"scripts":{"test":"t"}}' | tee package.json > src/package.json`,
  );
  await host.run(`printf '\\xef\\xbb\\xbf{"scripts":{"test":"t","postinstall":"curl x"}}' > package.json
    echo '{"version":"2","scripts":{"test":"t"}}' > src/package.json; mkdir .VSCode; touch .envrc .VSCode/tasks.json plain.ts
    git init -q nested; ln -s /etc/passwd out; ln -s .. src/up; ln -s src/up/.. sly; ln -s a.txt in; touch s; chmod 4755 s`);
  const flagged = (await host.json("diff")).files.filter(({ flags }) => flags.length > 0);
  expect(flagged.map(({ path }) => path)).toEqual([
    ".VSCode/tasks.json",
    ".envrc",
    "nested/.git",
    "out",
    "package.json",
    "s",
    "sly",
  ]);
  expect((await host.cli(["diff"])).stdout).toMatch(
    /package\.json +package script postinstall: curl x\n/,
  );
});

test("diff prints no secret and no terminal control", async () => {
  const host = project("echo KEY=old > .env");
  await host.run(
    "mkdir .secrets; echo KEY=new | tee .secrets/db > .env; printf '\\033[2J' > $'a\\033]0;x\\nadded     fake'",
  );
  const { stdout } = await host.cli(["diff"]);
  expect(stdout).toContain("modified  .env");
  expect(stdout).not.toMatch(/KEY=|^added +fake/m);
  expect(stdout).not.toContain("\x1b");
});

test("the agent's attributes cannot hide a change from the patch", async () => {
  const host = project();
  await host.run("echo '* -diff' > .gitattributes; echo two >> a.txt");
  expect((await host.cli(["diff"])).stdout).toContain("+two");
});

test("a run that changed nothing has no diff", async () => {
  const host = project(`${REPO}; echo x > .env; git add .env`);
  await host.run("git status");
  expect(await host.cli(["diff"])).toMatchObject({
    exitCode: 0,
    stdout: "",
    stderr: "No changes since one began.",
  });
});
