import { lstatSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scan } from "../../../workspace/fs/scan.ts";
import { repoAt } from "../../../workspace/git/layout.ts";
import { packedContent } from "../../../workspace/git/packed.ts";
import { fingerprint, project } from "../../support/workspace.ts";

const MANY = `git init -q; for n in $(seq 1100); do echo "file $((n < 4 || n == 999 ? n : 0))" > f$n; done; printf 'a\\r\\n' > crlf; echo 'crlf text' > .gitattributes`;
const COMMIT = "sleep 0.05; git add -A; git commit -qm x";

async function fromGit(host, names) {
  const shortcut = await packedContent(
    repoAt(host.path),
    scan([host.path], { skip: () => false }).tree,
    "/dev/null",
  );
  const files = names.map((name) => {
    const { ino, size, ctimeMs } = lstatSync(join(host.path, name));
    return { name, inode: ino, size, changed: ctimeMs };
  });
  return Object.fromEntries(
    Array.from((await shortcut?.(files)) ?? [], ([{ name }, bytes]) => [name, String(bytes)]),
  );
}

test.each([2, 3, 4])(
  "with index version %i, only files that are byte for byte their blob come from git",
  async (version) => {
    const host = project(`${MANY}; ${COMMIT}; git update-index --index-version ${version}
    test ${version} = 2 || git update-index --skip-worktree f1
    touch -r f2 t; echo 'FILE 2' > f2; touch -r t f2; rm .git/objects/$(git rev-parse HEAD:f3 | sed 's|..|&/|')`);
    expect(await fromGit(host, ["crlf", "f1", "f2", "f3", "f999", "t"])).toEqual({
      f1: "file 1\n",
      f999: "file 999\n",
    });
  },
);

test("a snapshot that is read from git restores the files' own bytes", async () => {
  const host = project(
    `${MANY}; ${COMMIT}; git gc -q; touch -r f2 t; echo 'FILE 2' > f2; touch -r t f2`,
  );
  const before = fingerprint(host.path);
  await host.run("rm -rf .git f* crlf");
  await host.cli(["undo", "--yes"]);
  expect(fingerprint(host.path)).toEqual(before);
});

test("nothing comes from git where a filter could have changed the bytes", async () => {
  const host = project(
    `${MANY}; git config filter.up.clean 'tr a-z A-Z'; echo 'f1 filter=up' > .gitattributes; ${COMMIT}`,
  );
  expect(await fromGit(host, ["f1"])).toEqual({});
});
