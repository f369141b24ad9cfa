import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { claudecode } from "../../harnesses/claudecode/harness.ts";
import { codex } from "../../harnesses/codex/harness.ts";
import { planImages } from "../../images/plan.ts";
import { contextStream } from "../../images/tar.ts";
import { scratch } from "../support/cli.ts";

const plan = (
  harness = codex,
  version = harness.pin,
  options = {},
  architecture = "x64" as const,
) => planImages({ harness, version }, { packages: [], ...options }, architecture);

test("the tag follows every input", () => {
  const plans = [
    plan(),
    plan(codex, "0.146.0"),
    plan(codex, codex.pin, { packages: ["make"] }),
    plan(codex, codex.pin, { base: "ubuntu:24.04" }),
    plan(codex, codex.pin, {}, "arm64" as never),
  ];
  expect(new Set(plans.map(({ agent }) => agent.tag)).size).toBe(plans.length);
  expect(plan().agent.tag).toBe(plans[0].agent.tag);
});

test("editing a hook changes only the last image", () => {
  const folder = scratch();
  cpSync(codex.recipe.folder, folder, { recursive: true });
  writeFileSync(join(folder, "rootfs/usr/local/bin/codex"), "# edited\n", { flag: "a" });
  const edited = plan({ ...codex, recipe: { ...codex.recipe, folder } });
  expect(edited.install.tag).toBe(plan().install.tag);
  expect(edited.agent.tag).not.toBe(plan().agent.tag);
});

test.each([
  [claudecode, claudecode.pin],
  [claudecode, "2.1.156"],
  [codex, codex.pin],
  [codex, "0.146.0"],
])("pin %# has a committed digest for both processors", (harness, version) => {
  for (const architecture of ["x64", "arm64"] as const) {
    expect(harness.recipe.downloads(version, architecture)).toMatchObject([
      { integrity: expect.stringMatching(/^sha512-/) },
    ]);
  }
});

test("a base's name cannot add a line to the Dockerfile", () => {
  expect(() => plan(codex, codex.pin, { base: "debian\nRUN id" })).toThrow(
    "is not an image reference",
  );
});

test("the context's bytes do not depend on the order of its files", async () => {
  const { files } = plan().agent;
  const [forward, backward] = await Promise.all(
    [files, new Map([...files].reverse())].map((each) => buffer(contextStream(each, [], ""))),
  );
  expect(forward.length).toBeGreaterThan(1000);
  expect(forward.equals(backward)).toBe(true);
});
