import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { scan } from "../../../workspace/fs/scan.ts";
import { repoAt } from "../../../workspace/git/layout.ts";
import { trackedAmong } from "../../../workspace/git/tracked.ts";
import { capture } from "../../../workspace/snapshot/capture.ts";
import { compare } from "../../../workspace/snapshot/compare.ts";
import { Stamper } from "../../../workspace/snapshot/stamper.ts";
import { Store } from "../../../workspace/snapshot/store.ts";
import { scratch } from "../../support/cli.ts";
import { project } from "../../support/workspace.ts";

const MANY =
  "mkdir -p a/cache b c d z; echo 1 | tee a/cache/f a/f b/f c/f c/filler > d/f; cd z; seq 10000 | xargs touch";

test("stamps from the second thread give the same snapshot as the survey's own", async () => {
  const host = project(MANY);
  const store = new Store(scratch(), true);
  await sleep(50);
  const earlier = await capture(store, { roots: [host.path], skipped: [] });
  host.sh("echo 2 > b/f; chmod 600 z/7");
  await sleep(50);

  const stamper = new Stamper();
  onTestFinished(() => stamper.stop());
  const { tree } = scan([host.path], {
    skip: () => false,
    onListed: (folder, names) => stamper.add(folder, names),
  });
  await expect
    .poll(() => stamper.stamped.has(join(host.path, "d")), { timeout: 30_000 })
    .toBe(true);
  const left = { skipped: [join(host.path, "a/cache")], omitted: [join(host.path, "c/filler")] };
  const scope = { roots: [host.path], ...left, tree, earlier };
  const snapshot = await capture(store, { ...scope, stamped: stamper.stamped });
  expect(snapshot).toEqual(await capture(store, scope));
  expect(
    compare(store, earlier, snapshot).map(({ path }) => path.slice(host.path.length + 1)),
  ).toEqual(["a/cache", "a/cache/f", "b/f", "c/filler", "z/7"]);
  const stampOfD = earlier.bundles.find(({ folder }) => folder.endsWith("/d")).stamp;
  expect(stamper.stamped.get(join(host.path, "d"))).toEqual([stampOfD]);
});

test.each([
  ["plain", "true"],
  ["of version 4", "git update-index --index-version 4"],
  ["split", "git update-index --split-index"],
])("tracked files are found in an index that is %s", async (_, convert) => {
  const host = project(
    `git init -q; mkdir keys; touch .ena .env keys/a other; git add .ena .env keys; ${convert}`,
  );
  const tracked = async (name) =>
    (await trackedAmong(repoAt(host.path), [join(host.path, name)])).map(({ path }) =>
      path.slice(host.path.length),
    );
  expect(await Promise.all([".env", "keys", "other"].map(tracked))).toEqual([
    ["/.env"],
    ["/keys/a"],
    [],
  ]);
});
