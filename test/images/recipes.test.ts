import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { openhands } from "../../harnesses/openhands/harness.ts";
import { shell } from "../../harnesses/shell/harness.ts";
import { archivesSchema } from "../../images/archives.ts";
import { planImages, planRuntime } from "../../images/plan.ts";
import { standalonePlans } from "../../images/standalone.ts";

const SHA256 = "ab".repeat(32);

function planArchive(download, archives = {}, version = shell.pin) {
  const harness = {
    ...shell,
    recipe: { ...shell.recipe, downloads: () => [{ file: "a.tgz", ...download }] },
  };
  return planImages(
    { harness, version },
    { packages: [], archives: archivesSchema.parse(archives) },
    "x64",
  );
}

test("an archive with no digest is a problem until the user gives one for that version", () => {
  const download = { source: { url: "https://vendor.test/a" } };
  expect(planArchive(download).problem).toMatchObject({
    exitCode: 1,
    message: expect.stringMatching(/^No digest/),
  });
  const given = planArchive(download, { Shell: { sha256: SHA256.toUpperCase() } });
  expect(given.problem).toBeUndefined();
  expect(given.install.downloads[0].integrity).toEqual(`sha256-${SHA256}`);
  expect(planArchive(download, { shell: { sha256: SHA256 } }, "2.0.0").problem?.fix).toContain(
    "shell@2.0.0",
  );
  expect(planArchive({ source: { url: undefined } }).problem?.message).toMatch(
    /^No address or digest/,
  );
});

test("an archive's digest is in the tag, and its mirror is not", () => {
  const download = { source: { url: "https://vendor.test/a" }, integrity: `sha256-${SHA256}` };
  const mirrored = planArchive(download, { shell: { url: "https://mirror.test/a" } });
  expect(mirrored.install.downloads[0].source).toEqual({ url: "https://mirror.test/a" });
  expect(mirrored.agent.tag).toBe(planArchive(download).agent.tag);
  expect(planArchive(download, { shell: { sha256: "0".repeat(64) } }).agent.tag).not.toBe(
    mirrored.agent.tag,
  );
});

test.each([{ sha256: "abc" }, { url: "ftp://vendor.test/a" }, { md5: "" }])(
  "%j is not an archive's setting",
  (shell) => {
    expect(archivesSchema.safeParse({ shell }).success).toBe(false);
  },
);

test("what has no lock says so", () => {
  const [pinned, other] = [openhands.pin, "1.0.0"].map((version) =>
    planImages({ harness: openhands, version }, { packages: [] }, "x64"),
  );
  expect(pinned.install.files.has("install/lock.txt")).toBe(true);
  expect(other.install.files.has("install/lock.txt")).toBe(false);
  const plans = [
    pinned.install,
    pinned.runtime,
    other.install,
    planRuntime("node24", pinned.base, "arm64"),
  ];
  expect(plans.map((plan) => plan?.title.includes("no lock"))).toEqual([false, false, true, true]);
});

test("a rendered Dockerfile needs no image but the base", () => {
  const plans = planImages(
    { harness: openhands, version: openhands.pin },
    { packages: [] },
    "arm64",
  );
  const { files } = standalonePlans(plans).agent;
  const parents = String(files.get("Dockerfile")).match(/(?<=^FROM )\S+/gm);
  expect(new Set(parents)).toEqual(new Set([plans.base.tag, "runtime"]));
  expect(String(files.get("install/python312.conda"))).toContain("linux-aarch64/python-3.12");
});

test("the runtimes' locks name no host", () => {
  const folder = packagePath("images/runtimes/locks");
  expect(
    readdirSync(folder).filter((name) => readFileSync(`${folder}/${name}`).includes("://")),
  ).toEqual([]);
});
