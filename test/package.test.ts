import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../common/paths.ts";
import manifest from "../package.json" with { type: "json" };
import { cleanEnv, scratch } from "./support/cli.ts";

const inRepository = execa({ cwd: packagePath() });

/** A project that has the tarball unpacked in it, beside the declared dependencies and no other. */
async function consumerWith(files: Record<string, string>) {
  const project = scratch({ "package.json": '{ "type": "module" }', ...files });
  await inRepository`npm pack --ignore-scripts --pack-destination ${project}`;
  const installed = join(project, "node_modules", manifest.name);
  mkdirSync(installed, { recursive: true });
  const tarball = join(project, `${manifest.name}-${manifest.version}.tgz`);
  await execa`tar -xzf ${tarball} -C ${installed} --strip-components=1`;
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(packagePath("node_modules", name), link);
  }
  return execa({ cwd: project, env: cleanEnv(), extendEnv: false, reject: false, all: true });
}

test("importing the library prints nothing, installs no handler and keeps nothing alive", async () => {
  const run = await consumerWith({
    "main.js": `
      import assert from "node:assert";
      const handlers = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
      const before = handlers();
      const { SandboxError, startMockModel } = await import("verified-sandbox");
      assert.deepEqual(handlers(), before);
      assert.equal(new SandboxError("x").code, "FAILED");
      const mock = await startMockModel({ script: () => ({ text: "hi" }) });
      assert.equal((await fetch(mock.url + "/v1/models")).status, 200);
      await mock.close();`,
  });
  expect(await run(process.execPath, ["main.js"])).toMatchObject({ all: "", exitCode: 0 });
});

test("the type declarations compile in a strict project that checks its libraries", async () => {
  const compilerOptions = { strict: true, module: "nodenext", noEmit: true, types: [] };
  const run = await consumerWith({
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "main.ts": `
      import { SandboxError, startMockModel } from "verified-sandbox";
      const mock = await startMockModel({ script: ({ prompt }) => ({ text: prompt }) });
      export const url: string = mock.url;
      // @ts-expect-error: the codes are a closed set.
      new SandboxError("x", { code: "NO_SUCH_CODE" });`,
  });
  expect(await run(packagePath("node_modules/.bin/tsc"))).toMatchObject({ all: "", exitCode: 0 });
});

test("the bill of materials lists every bundled package, at its bundled version", async () => {
  // As a consumer sees it. In a clone, npm also omits each package that a development tool shares.
  const cwd = scratch({
    "package.json": JSON.stringify({ ...manifest, devDependencies: {} }),
    "package-lock.json": readFileSync(packagePath("package-lock.json"), "utf8"),
  });
  await execa({ cwd })`npm install --package-lock-only --offline --ignore-scripts --no-audit`;
  const sbom = await execa({
    cwd,
  })`npm sbom --omit=dev --sbom-format=cyclonedx --package-lock-only`;
  const listed = JSON.parse(sbom.stdout).components.map((one) => `${one.name} ${one.version}`);
  const notices = readFileSync(packagePath("dist/THIRD-PARTY.txt"), "utf8");
  const bundled = notices.split(`\n${"-".repeat(80)}\n`).map((text) => text.split(" (", 1)[0]);
  expect(bundled).toContain(`dockerode ${manifest.dependencies.dockerode}`);
  expect(bundled.filter((name) => !listed.includes(name))).toEqual([]);
  expect(bundled.filter((name) => /grpc|protobuf|ssh2|tar-fs/.test(name))).toEqual([]);
});

test("the package holds every file of the product that is not TypeScript", async () => {
  const packed = await inRepository`npm pack --ignore-scripts --json --dry-run`;
  const [{ files }] = Object.values(JSON.parse(packed.stdout));
  const shipped = new Set(files.map(({ path }) => path));
  const tracked = (await inRepository`git ls-files`).stdout.split("\n");
  const assets = tracked
    .filter((path) => path.includes("/") && !/^(\.|test\/|bench\/|scripts\/)/.test(path))
    .filter((path) => !path.endsWith(".ts") || path.includes("/rootfs/"));
  expect(assets.filter((path) => !shipped.has(path))).toEqual([]);
});

// npm 10 runs `prepare` in spite of the flag, which would delete dist/ under the other tests.
test("packing with --ignore-scripts builds nothing", async () => {
  const cwd = scratch({
    "package.json": JSON.stringify({
      ...manifest,
      scripts: { ...manifest.scripts, build: "exit 9" },
    }),
  });
  const run = execa({ cwd, reject: false });
  expect((await run`npm pack --dry-run --ignore-scripts`).exitCode).toBe(0);
  expect((await run`npm pack --dry-run`).exitCode).toBe(9);
});
