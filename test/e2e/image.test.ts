import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { planBase } from "../../images/plan.ts";
import { inspectImage, tagImage } from "../../images/store.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage, deriveImage, engine } from "../support/images.ts";

const json = async (run) => JSON.parse((await run).stdout);

/**
 * A version of the shell harness that no other test has, so that its images are this test's alone.
 */
function ownShell() {
  const spec = `shell@0.0.0-${randomUUID().slice(0, 8)}`;
  onTestFinished(() => sandboxAt(SHARED_HOME)(["image", "rm", spec]));
  return spec;
}

test("two builds at once both succeed, a third builds nothing, and rm removes them", async () => {
  const [spec, sandbox] = [ownShell(), sandboxAt()];
  const build = () => sandbox(["image", "build", spec, "--json"]);
  expect(await Promise.all([build(), build()])).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
  const again = await build();
  expect(again.stderr).toBe("");
  const [{ image, imageId }] = JSON.parse(again.stdout);
  expect(await json(sandbox(["image", "list", "--json"]))).toContainEqual(
    expect.objectContaining({ image, imageId }),
  );
  expect((await json(sandbox(["image", "rm", spec, "--json"]))).removed).toContain(image);
  expect(await inspectImage(await engine(), image)).toBeUndefined();
});

test("--force installs the agent again, also where only that layer is left", async () => {
  const [spec, sandbox] = [ownShell(), sandboxAt()];
  const { image } = await builtImage(spec);
  await sandbox(["image", "rm", image]);
  expect((await sandbox(["image", "build", spec, "--force"])).stderr).toContain("Build Shell");
  expect(await inspectImage(await engine(), image)).toBeDefined();
});

test("prune picks an image of old inputs, and spares the current one", async () => {
  const [spec, sandbox] = [ownShell(), sandboxAt()];
  const current = await builtImage(spec);
  const old = current.image.replace(/.{12}$/, "0".repeat(12));
  const derived = await deriveImage(spec, ["ENV OLD=1"]);
  await tagImage(await engine(), derived, old);
  const { removed } = await json(sandbox(["image", "prune", "--dry-run", "--json"]));
  expect(removed).toContain(old);
  expect(removed).not.toContain(current.image);
  expect(removed).not.toContain(planBase({ packages: [] }).tag);
});

test("a failed or killed build leaves the last good image in use, and nothing else", async () => {
  const home = scratch();
  const sandbox = sandboxAt(home);
  const before = await builtImage("codex");
  const force = ["image", "build", "codex", "--force", "--no-verify"];

  const env = { npm_config_registry: "http://127.0.0.1:1/", npm_config_fetch_retries: "0" };
  expect(await sandbox(force, { env })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Could not fetch"),
  });

  const killed = sandbox(force);
  killed.stderr.on(
    "data",
    (text) => String(text).includes("Build Codex") && killed.kill("SIGKILL"),
  );
  expect((await killed).signal).toBe("SIGKILL");

  expect((await builtImage("codex")).imageId).toBe(before.imageId);
  await sandbox(["image", "build", ownShell()]);
  expect(readdirSync(join(home, "downloads"))).toEqual([]);
});

test("a base that is not Debian or Ubuntu is refused with the cause", async () => {
  const base = await deriveImage("shell", ["RUN rm /usr/bin/apt-get"]);
  const result = await sandboxAt()(["image", "build", "shell", "--base", base]);
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("it must be Debian or Ubuntu"),
  });
});

test("an unpublished version is exit 2", async () => {
  const result = await sandboxAt()(["image", "build", "codex@0.999.999"]);
  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("has no @openai/codex@0.999.999"),
  });
});

test("doctor --fix checks an unchecked image", async () => {
  await builtImage("codex");
  const sandbox = sandboxAt(scratch({ "config.yaml": "openshell: { harnesses: [codex] }" }));
  const statusOf = ({ checks }) => checks.find(({ id }) => id === "image:codex").status;
  expect(statusOf(await json(sandbox(["doctor", "--json"])))).toBe("warn");
  const after = await json(sandbox(["doctor", "--fix", "--json"]));
  expect(after.ok).toBe(true);
  expect(statusOf(after)).toBe("ok");
});
