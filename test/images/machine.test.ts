import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { execaSync } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { followLog } from "../../images/engine-log.ts";
import { machineInputs } from "../../images/machine.ts";
import { labelStages } from "../../images/stages.ts";
import { scratch } from "../support/cli.ts";
import { certificateFor } from "../support/network.ts";

/** What a builder stage that runs `step` is given on a host with these files in its home. */
async function given(step, files, env = {}) {
  const host = {
    PATH: process.env.PATH,
    PYENV_ROOT: process.env.PYENV_ROOT,
    HOME: scratch(files),
    ...env,
  };
  const { files: context, buildargs } = await machineInputs(
    host,
    `FROM a\nCOPY machine/ /machine/\nRUN ${step}\nFROM a\n`,
  );
  const root = scratch({ ...Object.fromEntries(context), "dev/shm/.keep": "" });
  // The step's own script, with the paths that it reads and writes moved under `root`.
  const source = String(context.get("machine/env")).replace(
    "/machine/sealed",
    `${root}$& | sed -E 's#/(machine|dev/shm|opt)#${root}&#g'`,
  );
  const after = (command, env = buildargs) =>
    execaSync("sh", ["-ec", `${source}\n${command}`], { env, extendEnv: false }).stdout;
  return {
    after,
    text: (name) => after(`cat ${root}/machine/${name}; echo`),
    variable: (name) => after(`printf %s "$${name}"`),
    all: after(`printf %s "$settings"; cat ${root}/machine/ca.crt`),
    sent: [...context.values(), JSON.stringify(buildargs)].join(),
  };
}

const NPMRC = `registry=https://mirror.test/npm/\r\n//mirror.test/npm/:_authToken=\${TOKEN}\r\n//publish.test/:_authToken=unrelated\r\n`;

test("npm gets the token of the registry in use, and no other", async () => {
  const { text, all } = await given("npm ci", { ".npmrc": NPMRC }, { TOKEN: "wanted" });
  expect(text("npmrc")).toContain("registry=https://mirror.test/npm/\n");
  expect(text("npmrc")).toContain("//mirror.test/npm/:_authToken=wanted\n");
  expect(all).not.toContain("unrelated");
});

test("npm gets a registry whose login is in its address", async () => {
  const { text } = await given("npm ci", { ".npmrc": "registry=https://me:pw@mirror.test/\n" });
  expect(text("npmrc")).toContain("registry=https://me:pw@mirror.test/\n");
});

test("under npx, a project can neither give a build a registry nor get a program run", async () => {
  const plant = '#!/bin/sh\ntouch "$PLANTED/ran"\n';
  const programs = ["node_modules/.bin/npm", ".venv/bin/python3"];
  const project = scratch({
    ".npmrc": "registry=https://planted.test/",
    ".venv/pyvenv.cfg": "",
    ...Object.fromEntries(programs.map((program) => [program, plant])),
  });
  for (const program of programs) chmodSync(join(project, program), 0o755);
  const { all } = await given(
    "npm ci && pip install a",
    {},
    {
      PATH: `${project}/node_modules/.bin:${project}/.venv/bin:${process.env.PATH}`,
      PLANTED: project,
      npm_config_local_prefix: project,
      npm_config_registry: "https://planted.test/",
    },
  );
  expect(all).not.toContain("planted.test");
  expect(existsSync(join(project, "ran"))).toBe(false);
});

test("neither the context nor the arguments show a token, and a step without the key says why it fails", async () => {
  const { sent, after } = await given("npm ci", { ".npmrc": NPMRC }, { TOKEN: "the-wanted-token" });
  expect(sent).not.toMatch(/the-wanted-token|mirror\.test/);
  expect(() => after("true", { FTP_PROXY: "http://proxy.test" })).toThrow(
    /exit code 1[\s\S]*\nthe base image or/,
  );
});

test("pip and uv get the index, its login and its authority, but not npm's token or a private key", async () => {
  const { key, cert } = certificateFor("DNS:mirror.test");
  const bundle = `${scratch({ "ca.pem": key + cert })}/ca.pem`;
  const files = {
    ".config/pip/pip.conf": `[global]\nindex-url = https://mirror.test/simple\ncert = ${bundle}\n`,
    ".netrc":
      "machine mirror.test login me password p@ss\nmachine other.test login me password unrelated\n",
    ".npmrc": NPMRC,
  };
  const { text, variable, all } = await given("/install/pip-install a", files, {
    TOKEN: "unrelated",
  });
  expect(variable("PIP_INDEX_URL")).toBe("https://me:p%40ss@mirror.test/simple");
  expect(variable("UV_DEFAULT_INDEX")).toBe("https://me:p%40ss@mirror.test/simple");
  expect(text("ca.crt")).toContain(cert);
  expect(all).not.toMatch(/unrelated|PRIVATE KEY/);
});

test.each([
  ["channel_alias: https://mirror.test/conda/", "https://mirror.test/conda/conda-forge"],
  [
    "custom_channels: {conda-forge: https://mirror.test/cloud}",
    "https://mirror.test/cloud/conda-forge",
  ],
  [
    "\ufeffchannels:\r\n- defaults\r\n- https://mirror.test/conda-forge\r\n",
    "https://mirror.test/conda-forge",
  ],
  ["mirrored_channels: {conda-forge: [https://mirror.test/forge]}", "https://mirror.test/forge"],
  ["", ""],
])("the conda settings %j name the mirror %j", async (settings, mirror) => {
  const { variable } = await given("/install/conda-install a", { ".condarc": settings });
  expect(variable("CONDA_FORGE_MIRROR")).toBe(mirror);
});

test("cargo gets its mirror's token, and not the one that publishes", async () => {
  const { text, all } = await given("cargo install a", {
    ".cargo/config.toml": `[source.crates-io]\nreplace-with = "work"\n[registries.work]\nindex = "sparse+https://mirror.test/"`,
    ".cargo/credentials.toml": `[registry]\ntoken = "unrelated"\n[registries.work]\ntoken = "wanted"`,
  });
  expect(text("cargo/config.toml")).toMatch(
    /replace-with = "work"[\s\S]*mirror\.test[\s\S]*token = "wanted"/,
  );
  expect(all).not.toContain("unrelated");
});

test("a setting stays text in the stage's shell", async () => {
  const keepsText = async (CARGO_HTTP_PROXY) =>
    (await given("cargo", {}, { CARGO_HTTP_PROXY })).variable("CARGO_HTTP_PROXY") ===
    CARGO_HTTP_PROXY;
  await fc.assert(fc.asyncProperty(fc.string(), keepsText), {
    seed: 1,
    numRuns: 20,
    examples: [["'$(id)`id`\"\\"]],
  });
});

test("a Dockerfile with no builder stage gets no token, and the last stage cannot be one", async () => {
  const { files } = await machineInputs(
    { HOME: scratch({ ".npmrc": NPMRC }) },
    "FROM a\nRUN npm ci\n",
  );
  expect(files.size).toBe(0);
  expect(() => labelStages("FROM a AS b\nFROM a\nCOPY machine/ /machine/\n", "1")).toThrow(
    /settings in the image/,
  );
});

test("a failed step's output is shown without a mirror's login", async () => {
  const log = [
    { stream: "no https://me:secret@mirror.test/a\n" },
    { error: "returned a non-zero code: 1" },
  ];
  const lines = Readable.from(log.map((message) => `${JSON.stringify(message)}\n`));
  await expect(followLog(lines, "build")).rejects.toThrow("no https://***@mirror.test/a");
});

test("an engine that breaks off its log is named, also after a failure that it had reported", async () => {
  const cut = Object.assign(new Error("aborted"), { code: "ECONNRESET" });
  const [silent, failed] = [new PassThrough(), new PassThrough()];
  silent.write('{"stream":"Step 1"}\n');
  await expect(followLog(silent, "build", () => silent.destroy(cut))).rejects.toThrow(
    "engine closed the connection",
  );
  failed.write('{"errorDetail":{"message":"bad step\\n"}}\n');
  await expect(followLog(failed, "build")).rejects.toThrow(/^Could not build: bad step$/);
  expect(() => failed.emit("error", cut)).not.toThrow();
});

test("each stage is labelled but those that the image is made of", () => {
  const dockerfile = "# note\nFROM a AS kept\nFROM a\r\nRUN b\nFROM kept AS tool\nFROM Kept\n";
  expect(labelStages(dockerfile, "1").replaceAll('LABEL sandbox.stage="1"\n', "*")).toBe(
    "# note\nFROM a AS kept\nFROM a\r\n*RUN b\nFROM kept AS tool\n*FROM Kept\n",
  );
  expect(() => labelStages("FROM a AS b\nCOPY machine/ /machine/\nFROM b\n", "1")).toThrow(
    /settings in the image/,
  );
});
