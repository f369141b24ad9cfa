import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { codex } from "../../harnesses/codex/harness.ts";
import { HARNESSES } from "../../harnesses/registry.ts";
import { hashCheckCode } from "../../scripts/code-hashes.ts";
import { builtCodeHashes } from "../../verify/built-code-hashes.ts";
import { codeVersion } from "../../verify/code-version.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-test-")));
const codexVersion = async () => codeVersion(codex, await hashCheckCode(root));
let untouched: string;

/** Copies the sources, and one library that a test edits. The other libraries are links. */
beforeAll(async () => {
  for (const name of readdirSync(packagePath())) {
    if (/^(\.git|node_modules|dist|test)$/.test(name)) continue;
    cpSync(packagePath(name), join(root, name), { recursive: true });
  }
  mkdirSync(join(root, "node_modules"));
  for (const name of readdirSync(packagePath("node_modules"))) {
    const [from, to] = [packagePath("node_modules", name), join(root, "node_modules", name)];
    if (name === "unbash") cpSync(from, to, { recursive: true });
    else symlinkSync(from, to);
  }
  untouched = await codexVersion();
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

function edit(file: string, change = (text: string) => `${text}\n`) {
  const path = join(root, file);
  const original = readFileSync(path, "utf8");
  onTestFinished(() => writeFileSync(path, original));
  writeFileSync(path, change(original));
}

test("the build's hash is that of the sources, wherever they lie, and both bundles hold it", () => {
  expect(codeVersion(codex)).toBe(untouched);
  const { check } = builtCodeHashes();
  // The minifier breaks long strings with a backslash.
  const cli = readFileSync(packagePath("dist/cli.js"), "utf8").replaceAll("\\\n", "");
  expect(cli.includes(check)).toBe(true);
  expect(readFileSync(packagePath("dist/index.mjs"), "utf8").includes(check)).toBe(true);
});

test("every built-in agent has a hash from the build", () => {
  const folders = Object.keys(builtCodeHashes().harnesses).map((name) =>
    packagePath("harnesses", name),
  );
  expect(folders).toEqual(expect.arrayContaining(HARNESSES.map(({ recipe }) => recipe.folder)));
});

test.each([
  "model-proxy/gate.ts",
  "verify/checks/block-holds.ts",
  "verify/assets/kill-hooks",
  "guard/guard.ts",
  "guard/rules/tamper.yaml",
  "session/hooks.ts",
  "runtime/docker/runtime.ts",
  "runtime/openshell/policy.ts",
  "sandbox/backends/docker.ts",
  "mock-model/server.ts",
  "harnesses/codex/probes.ts",
  "harnesses/codex/requirements.toml",
  "harnesses/shared/claude-dialect.ts",
])("an edit of %s makes Codex's evidence stale", async (file) => {
  edit(file);
  expect(await codexVersion()).not.toBe(untouched);
});

test("so does a new version of the guard's shell parser", async () => {
  edit("node_modules/unbash/package.json", (text) =>
    JSON.stringify({ ...JSON.parse(text), version: "99.0.0" }),
  );
  expect(await codexVersion()).not.toBe(untouched);
});

test.each([
  "harnesses/gemini/harness.ts",
  "harnesses/gemini/Dockerfile",
  "harnesses/registry.ts",
  "cli/commands.ts",
  "cli/commands/run.ts",
  "docs/hook-check.md",
])("an edit of %s does not", async (file) => {
  edit(file);
  expect(await codexVersion()).toBe(untouched);
});
