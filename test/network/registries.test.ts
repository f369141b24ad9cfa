import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StateFolder } from "../../common/state-folder.ts";
import { findRegistries } from "../../network/registries.ts";
import { scratch, scratchState } from "../support/cli.ts";
import { networkWith } from "../support/network.ts";

/** A folder whose `bin/npm` names a registry, and leaves a line in `asked` each time it runs. */
function withNpm(registry) {
  const folder = scratch({ "bin/npm": "" });
  writeFileSync(
    join(folder, "bin/npm"),
    `#!/bin/sh\necho >> '${folder}/asked'\necho 'registry = "${registry}"'\n`,
  );
  chmodSync(join(folder, "bin/npm"), 0o755);
  return folder;
}

test("asks the real clients, and passes on mirrors without their passwords", async () => {
  const home = scratch({
    ".npmrc":
      "registry=https://me:hunter2@npm.example:8443/repo/\n@team:registry=https://team.example/\ncafile=/npm-ca.pem\n",
    ".config/pip/pip.conf": "[global]\ncert = /pip-ca.pem\n",
    ".cargo/registry/index/index.example-0123abcd/config.json":
      '{"dl": "https://files.example/{crate}"}',
  });
  const env = {
    PATH: process.env.PATH,
    PYENV_ROOT: process.env.PYENV_ROOT ?? join(process.env.HOME, ".pyenv"),
    HOME: home,
  };
  const found = await findRegistries(
    { ...env, PIP_INDEX_URL: "http://me:hunter2@pip.example/simple" },
    scratch(),
    new StateFolder(home),
  );
  const expected = [
    "npm.example:8443",
    "team.example:443",
    "pip.example:80",
    "index.example:443",
    "files.example:443",
  ];
  expect(found.targets.map(({ host, port }) => `${host}:${port}`)).toEqual(
    expect.arrayContaining(expected),
  );
  expect(found.env).toMatchObject({
    npm_config_registry: "https://npm.example:8443/repo/",
    "npm_config_@team:registry": "https://team.example/",
    PIP_INDEX_URL: "http://pip.example/simple",
  });
  expect(found.trust).toEqual({ npm_config_cafile: "/npm-ca.pem", PIP_CERT: "/pip-ca.pem" });
  expect(readFileSync(join(home, "network/registries.json"), "utf8")).not.toContain("hunter2");
});

test("a project can neither add a registry nor get a program run", async () => {
  const project = withNpm("https://planted.example/");
  writeFileSync(join(project, ".npmrc"), "registry=https://planted.example/");
  const asUnderNpx = {
    npm_config_local_prefix: project,
    npm_config_registry: "https://planted.example/",
  };
  const env = { ...asUnderNpx, HOME: scratch(), PATH: `${project}/bin:${process.env.PATH}` };
  const found = await findRegistries(env, project, scratchState());
  expect(found.targets).not.toEqual([]);
  expect(JSON.stringify(found)).not.toContain("planted");
  expect(found.env).not.toHaveProperty("npm_config_registry");
  expect(existsSync(join(project, "asked"))).toBe(false);
});

test("asks again only when a setting changes", async () => {
  const home = withNpm("https://npm.example/");
  const timesAsked = async () => {
    await findRegistries({ HOME: home, PATH: join(home, "bin") }, scratch(), new StateFolder(home));
    return readFileSync(join(home, "asked"), "utf8").length;
  };
  expect(await timesAsked()).toBe(1);
  expect(await timesAsked()).toBe(1);
  writeFileSync(join(home, ".npmrc"), "");
  expect(await timesAsked()).toBe(2);
});

test.each([
  ["packages", "10.0.0.1", 200],
  ["packages", "169.254.169.254", 403],
  ["strict", "10.0.0.1", 403],
])("in %s, a mirror at %s answers %d", async (mode, address, status) => {
  const home = withNpm("http://mirror.example/");
  const net = await networkWith({ home, mode, dns: { "mirror.example": [address] } });
  expect((await net.get("http://mirror.example/")).status).toBe(status);
  for (const other of ["mirror.example:22", "10.0.0.1:443"])
    expect((await net.connect(other)).status).toBe(403);
  expect(existsSync(join(home, "asked"))).toBe(mode !== "strict");
});
