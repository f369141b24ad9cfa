import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../common/progress.ts";
import { shell } from "../../harnesses/shell/harness.ts";
import { buildImage } from "../../images/build.ts";
import { planImages } from "../../images/plan.ts";
import { architectureOf } from "../../images/store.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { ownerMark } from "../../runtime/docker/orphans.ts";
import { cleanEnv, scratch } from "../support/cli.ts";

const TOKEN = "made-up-registry-token";
const DOCKERFILE = `FROM {{base}} AS builder
COPY machine/ /machine/
COPY install/ /install/
RUN /install/npm-install tiny@{{version}} --fetch-retries=0
RUN test -L /machine/npmrc && ! grep -rs made-up /machine /install /opt /root /tmp /dev/shm
FROM {{base}}
COPY --from=builder /opt/agent /opt/agent
RUN test -f /opt/agent/node_modules/tiny/package.json && test ! -e /machine && ! grep -rE 'made-up|127\\.0' /opt/agent
`;

/**
 * Builds an agent from a private registry on loopback, with a lock that has this digest or else the
 * true one.
 */
async function buildFromPrivateRegistry(integrity?: string) {
  const source = scratch({
    "package/package.json": JSON.stringify({ name: "tiny", version: "1.0.0" }),
  });
  await execa("tar", ["czf", "tiny.tgz", "package"], { cwd: source });
  const tarball = readFileSync(join(source, "tiny.tgz"));
  const registry = createServer((request, response) => {
    const dist = { tarball: `http://${request.headers.host}/tiny/-/tiny-1.0.0.tgz` };
    const listing = JSON.stringify({
      name: "tiny",
      versions: { "1.0.0": { name: "tiny", version: "1.0.0", dist } },
    });
    if (request.headers.authorization !== `Bearer ${TOKEN}`) response.writeHead(401).end();
    else response.end(request.url?.endsWith(".tgz") ? tarball : listing);
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => registry.close());
  const address = `//127.0.0.1:${(registry.address() as { port: number }).port}/`;

  const root = { dependencies: { tiny: "1.0.0" } };
  const tiny = {
    version: "1.0.0",
    integrity: integrity ?? `sha512-${createHash("sha512").update(tarball).digest("base64")}`,
  };
  const folder = scratch({
    Dockerfile: DOCKERFILE,
    "install/package.json": JSON.stringify(root),
    "install/package-lock.json": JSON.stringify({
      lockfileVersion: 3,
      packages: { "": root, "node_modules/tiny": tiny },
    }),
    npmrc: `registry=http:${address}\n${address}:_authToken=${TOKEN}\n`,
  });
  const env = cleanEnv({
    npm_config_userconfig: join(folder, "npmrc"),
    npm_config_registry: `http:${address}`,
  });
  const engine = await findEngine(env);
  const harness = {
    ...shell,
    name: `stage-${randomBytes(4).toString("hex")}`,
    pin: "1.0.0",
    recipe: { folder },
  };
  const plans = planImages(
    { harness, version: harness.pin },
    { packages: [] },
    await architectureOf(engine),
  );
  const progress = SILENT;
  const outcome = await buildImage({ engine, env, progress, scratchDir: scratch() }, plans).catch(
    (error) => error,
  );
  onTestFinished(async () => {
    if (outcome.id)
      for (const name of [outcome.id, plans.install.tag]) await engine.api.getImage(name).remove();
  });
  const stages = await engine.api.listImages({ all: true, filters: { label: ["sandbox.stage"] } });
  const leftovers = stages.filter(({ Labels }) =>
    Labels["sandbox.stage"].startsWith(`${ownerMark()}/`),
  );
  return { engine, outcome, leftovers };
}

test("a private registry's token serves the builder stage, and is in no image, not even that stage's", async () => {
  const { engine, outcome, leftovers } = await buildFromPrivateRegistry();
  expect(outcome).toHaveProperty("id");
  const image = engine.api.getImage(outcome.id);
  expect(JSON.stringify([await image.history(), await image.inspect()])).not.toContain(TOKEN);
  expect(leftovers).toEqual([]);
});

test("a package that differs from the lock fails the build, which leaves no stage either", async () => {
  const { outcome, leftovers } = await buildFromPrivateRegistry(
    `sha512-${createHash("sha512").digest("base64")}`,
  );
  expect(outcome.message).toMatch(/integrity/i);
  expect(leftovers).toEqual([]);
});
