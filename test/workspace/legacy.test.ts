// What release 0.1.0 stored, written here in its formats.
import { createHash } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pruneRuns } from "../../workspace/history/retention.ts";
import { projectFolder } from "../../workspace/state/folders.ts";
import { fingerprint, project, REPO } from "../support/workspace.ts";

const ID = "0mxa1b2c3-4d5e6f";
const SETUP = `${REPO}; head -c 200000 /dev/urandom > large; ln -s a.txt link; echo made-up > .env`;
const AGENT =
  "rm large link; echo agent > a.txt; git switch -qc topic; git commit -qam agent; mkdir n; touch n/n";

/** Stores a snapshot and a record. For a copy, returns the folder in which the agent worked. */
function storeRun(host, isCopy = false): string {
  const folder = projectFolder(host.stateDir, host.path);
  for (const name of ["objects", "runs"]) mkdirSync(join(folder, name), { recursive: true });
  function put(bytes: Buffer): string {
    const id = `${createHash("sha256").update(bytes).digest("hex")}-${bytes.length}`;
    writeFileSync(join(folder, "objects", id), bytes);
    return id;
  }
  const bundles = [];
  const folders = [host.path];
  for (const parent of folders) {
    const [rows, contents] = [[], []];
    for (const name of readdirSync(parent)) {
      const path = join(parent, name);
      const stats = lstatSync(path);
      let [kind, bytes] = ["folder", Buffer.alloc(0)];
      if (stats.isDirectory()) folders.push(path);
      else if (stats.isFile()) [kind, bytes] = ["file", readFileSync(path)];
      else [kind, bytes] = ["link", readlinkSync(path, "buffer")];
      const isLarge = bytes.length > 128 << 10;
      rows.push([
        name,
        kind,
        stats.mode & 0o7777,
        stats.uid,
        stats.gid,
        bytes.length,
        ...(isLarge ? [put(bytes)] : []),
      ]);
      if (!isLarge) contents.push(bytes);
    }
    const id = put(Buffer.concat([Buffer.from(`${JSON.stringify(rows)}\n`), ...contents]));
    bundles.push({ folder: parent, stamp: "", id, large: {} });
  }
  const snapshot = put(
    Buffer.from(JSON.stringify({ version: 1, roots: [host.path], skipped: [], bundles })),
  );
  const gitDir = `${host.path}/.git`;
  const copy = isCopy
    ? { roots: [host.path], withheld: [`${host.path}/.env`], applied: false }
    : undefined;
  const repos = [{ workTree: host.path, gitDir, commonDir: gitDir }];
  const record = {
    version: 1,
    id: ID,
    name: "old",
    kind: "run",
    project: host.path,
    started: 1,
    ended: 2,
    snapshot,
    repos,
    frozen: [],
    copy,
  };
  writeFileSync(join(folder, "runs", `${ID}.json`), JSON.stringify(record));
  const copied = join(folder, "copies", ID, host.path);
  if (isCopy) host.sh(`mkdir -p ${copied}; cp -a . ${copied}; rm ${copied}/.env`);
  return copied;
}

test.each([
  ["files and refs", AGENT],
  ["a .git that was deleted", "rm -rf .git"],
  [
    "objects that were pruned",
    "git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now",
  ],
])("a snapshot still restores %s", async (_, script) => {
  const host = project(SETUP);
  const state = () => [
    fingerprint(host.path, /^\.git$/),
    host.sh("git status -sb; git show-ref; git log"),
  ];
  const before = state();
  storeRun(host);
  host.sh(script);
  expect(await host.cli(["undo", "--yes"])).toMatchObject({ exitCode: 0 });
  expect(state()).toEqual(before);
});

test("an unapplied copy is kept, shown and applied, without its config", async () => {
  const host = project(SETUP);
  host.sh(
    `${AGENT}; git config core.fsmonitor 'touch ${host.top}/ran'; echo x > .env`,
    storeRun(host, true),
  );
  expect((await pruneRuns(host.stateDir)).kept).toMatchObject([{ name: "old" }]);
  expect((await host.cli(["diff"])).stdout).toContain("+agent");
  expect(await host.cli(["apply"])).toMatchObject({ exitCode: 0 });
  expect(host.sh("git status -sb; git log -1 --format=%s; cat .env; test ! -e ../ran")).toBe(
    "## topic\n?? .env\n?? n/\nagent\nmade-up",
  );
  await pruneRuns(host.stateDir);
  expect(host.sh("find ../state/workspaces -path '*/objects/*' -o -path '*/copies/*'")).toBe("");
});

test("a copy whose work is still on a gateway is neither pruned nor taken for no work", async () => {
  const host = project(SETUP);
  storeRun(host, true);
  writeFileSync(join(projectFolder(host.stateDir, host.path), "copies", ID, ".away"), "");
  expect((await pruneRuns(host.stateDir)).dropped).toEqual([]);
  expect((await host.cli(["apply"])).stderr).toContain("sandbox stop old");
});
