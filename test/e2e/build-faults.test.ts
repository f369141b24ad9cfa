import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { sandboxAt, scratch } from "../support/cli.ts";
import { builtImage, engine } from "../support/images.ts";
import { SOON } from "./sandboxes-support.ts";

const TOKEN = "made-up-registry-token";

/** An agent of the test's own whose builder stage takes an npm token, and then runs `step`. */
function builder(step = "true") {
  const name = `stage-${randomBytes(4).toString("hex")}`;
  const home = scratch({
    "config.yaml": "harness_dir: agents",
    [`agents/${name}/harness.yaml`]:
      '{ pin: "1.0.0", command: [/bin/true], providers: [openai], tools: { sh: { shell: line } } }',
    [`agents/${name}/Dockerfile`]: `FROM {{base}} AS builder
COPY machine/ /machine/
RUN . /machine/env && grep -q _authToken=made-up "$(npm config get userconfig)" && mkdir /opt/agent
RUN ${step}
FROM {{base}}
COPY --from=builder /opt/agent /opt/agent
`,
    npmrc: `//127.0.0.1:1/:_authToken=${TOKEN}\n`,
  });
  const temporary = scratch();
  const env = {
    TMPDIR: temporary,
    npm_config_registry: "http://127.0.0.1:1/",
    npm_config_userconfig: `${home}/npmrc`,
  };
  const sandbox = sandboxAt(home, { env });
  onTestFinished(() => sandbox(["image", "rm", name]));
  const litter = () =>
    [home, temporary]
      .flatMap((folder) => readdirSync(folder, { recursive: true }))
      .filter(
        (path) =>
          !/^(agents|config\.yaml|npmrc|downloads$|evidence(\/.*\.json)?$|node-compile-cache)/.test(
            path,
          ),
      );
  return { name, sandbox, litter };
}

/** The containers and stage images that these processes made. */
async function madeBy(pids) {
  const { api } = await engine();
  const isTheirs = ({ Labels }) =>
    pids.includes(Number((Labels?.["sandbox.owner"] ?? Labels?.["sandbox.stage"])?.split("/")[1]));
  const stages = await api.listImages({ all: true, filters: { label: ["sandbox.stage"] } });
  return {
    containers: (await api.listContainers({ all: true })).filter(isTheirs),
    stages: stages.filter(isTheirs),
  };
}

const NOTHING = { containers: [], stages: [] };

async function killAtSeededMoments(start, spanMs) {
  const pids = [];
  for (const delay of fc.sample(fc.integer({ min: 200, max: spanMs }), {
    seed: 8,
    numRuns: 5,
    unbiased: true,
  })) {
    const command = start();
    pids.push(command.pid);
    await Promise.race([sleep(delay), command]);
    command.kill("SIGKILL");
    await command;
  }
  return pids;
}

test("the stages of an interrupted build show no token or key, and go with the next command", async () => {
  const { name, sandbox, litter } = builder("sleep 600");
  const build = sandbox(["image", "build", name, "--no-verify"]);
  onTestFinished(() => build.kill("SIGKILL"));
  await expect
    .poll(async () => (await madeBy([build.pid])).stages.length, SOON)
    .toBeGreaterThanOrEqual(3);
  build.kill("SIGINT");
  await build;

  const { api } = await engine();
  for (const { Id } of (await madeBy([build.pid])).stages) {
    // Another test's build may remove them first.
    const shown = await Promise.allSettled([
      api.getImage(Id).inspect(),
      api.getImage(Id).history(),
    ]);
    expect(JSON.stringify(shown)).not.toMatch(new RegExp(`${TOKEN}|FTP_PROXY`));
  }
  await expect.poll(() => sandbox(["doctor"]).then(litter), SOON).toEqual([]);
  expect(await madeBy([build.pid])).toEqual(NOTHING);
});

test("after SIGKILL at seeded moments of a build, the next one works and leaves nothing of them", async () => {
  const { name, sandbox, litter } = builder();
  const build = () => sandbox(["image", "build", name, "--no-verify"]);
  const pids = await killAtSeededMoments(build, 2500);
  const next = await build();
  expect(next.exitCode, next.stderr).toBe(0);
  await expect.poll(() => build().then(litter), SOON).toEqual([]);
  await expect.poll(() => madeBy(pids), SOON).toEqual(NOTHING);
});

test("after SIGKILL at seeded moments of a check, the next one works and leaves nothing of them", async () => {
  await builtImage("codex");
  const { sandbox, litter } = builder();
  const pids = await killAtSeededMoments(() => sandbox(["image", "verify", "codex"]), 1500);

  // Between a container's creation and its start, nothing ties it to the process.
  const trap = scratch({
    "die.cjs": `const http = require("http"), { request } = http;
      http.request = (options, ...rest) => /attach/.test(options.path) ? process.kill(process.pid, "SIGKILL") : request(options, ...rest);`,
  });
  const trapped = sandbox(["image", "verify", "codex"], {
    env: { NODE_OPTIONS: `--require ${trap}/die.cjs` },
  });
  expect((await trapped).signal).toBe("SIGKILL");
  pids.push(trapped.pid);

  const next = await sandbox(["image", "verify", "codex"]);
  expect(next.exitCode, next.stdout + next.stderr).toBe(0);
  await expect
    .poll(() => sandbox(["image", "verify", "shell"]).then(() => madeBy(pids)), SOON)
    .toEqual(NOTHING);
  expect(litter()).toEqual([]);
});
