import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../common/progress.ts";
import { shell } from "../../harnesses/shell/harness.ts";
import { buildImage } from "../../images/build.ts";
import { planImages } from "../../images/plan.ts";
import { architectureOf } from "../../images/store.ts";
import { ownerMark } from "../../runtime/docker/orphans.ts";
import { cleanEnv, scratch } from "../support/cli.ts";
import { engine as findEngine } from "../support/images.ts";

const ABORTED = { name: "SandboxError", code: "ABORTED" };

/** An agent of the test's own, whose builder stage runs `step`. */
async function agentWith(step: string, downloads = []) {
  const name = `abort-${randomBytes(4).toString("hex")}`;
  const folder = scratch({
    Dockerfile: `FROM {{base}} AS builder
RUN mkdir /opt/agent
RUN ${step} && echo ${name} >/opt/agent/name
FROM {{base}}
COPY --from=builder /opt/agent /opt/agent
`,
  });
  const harness = { ...shell, name, pin: "1.0.0", recipe: { folder, downloads: () => downloads } };
  const engine = await findEngine();
  const { api } = engine;
  const target = { harness, version: harness.pin };
  const plans = planImages(target, { packages: [] }, await architectureOf(engine));
  const scratchDir = scratch();
  onTestFinished(async () => {
    const made = await api.listImages({ filters: { label: [`sandbox.harness=${name}`] } });
    // Removing one image can take its untagged parent with it.
    for (const { Id } of made) await Promise.allSettled([api.getImage(Id).remove({ force: true })]);
    await Promise.allSettled([api.getImage(plans.install.tag).remove()]);
  });
  const isOurs = ({ Labels }) => Labels?.["sandbox.stage"]?.startsWith(`${ownerMark()}/`);
  const filters = { label: ["sandbox.stage"] };
  return {
    build: (options = {}) =>
      buildImage({ engine, env: cleanEnv(), progress: SILENT, scratchDir, ...options }, plans),
    leftovers: async () => ({
      containers: (await api.listContainers({ all: true })).filter(isOurs),
      stages: (await api.listImages({ all: true, filters })).filter(isOurs),
      downloads: readdirSync(scratchDir),
    }),
  };
}

const NOTHING = { containers: [], stages: [], downloads: [] };

/** A progress report that calls `listener` when a step prints `line`. */
const onLine = (line, listener) => ({
  step: (_title, work) => work((text) => text === line && listener()),
});

test("an abort during a step leaves no container, stage or download", async () => {
  const agent = await agentWith("echo started && sleep 600");
  const controller = new AbortController();
  const progress = onLine("started", () => controller.abort());
  await expect(agent.build({ progress, signal: controller.signal })).rejects.toMatchObject(ABORTED);
  expect(await agent.leftovers()).toEqual(NOTHING);
});

test.each([0, 50, 300, 900])("an abort after %d ms leaves nothing either", async (delay) => {
  const agent = await agentWith("sleep 600");
  await expect(agent.build({ signal: AbortSignal.timeout(delay) })).rejects.toMatchObject(ABORTED);
  expect(await agent.leftovers()).toEqual(NOTHING);
});

test("an abort during a download closes its connection", async () => {
  const server = createServer((_request, response) => response.write("the first bytes"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const source = { url: `http://127.0.0.1:${server.address().port}/agent.tgz` };
  const integrity = `sha256-${"0".repeat(64)}`;
  const agent = await agentWith("true", [{ file: "agent.tgz", source, integrity }]);
  const controller = new AbortController();
  const build = agent.build({ signal: controller.signal, env: cleanEnv({ no_proxy: "*" }) });
  const [, response] = await once(server, "request");
  const closed = once(response, "close");
  controller.abort();
  await expect(build).rejects.toMatchObject(ABORTED);
  await closed;
  expect(await agent.leftovers()).toEqual(NOTHING);
});

test("two builds of one image in one process both succeed, though one ends first", async () => {
  const agent = await agentWith("echo started && sleep 3");
  let second: Promise<unknown> | undefined;
  const startSecond = () => {
    second ??= agent.build();
  };
  expect(await agent.build({ progress: onLine("started", startSecond) })).toHaveProperty("id");
  expect(await second).toHaveProperty("id");
  expect(await agent.leftovers()).toEqual(NOTHING);
});

test("aborting one build leaves another of the same image alone", async () => {
  const agent = await agentWith("echo started && sleep 3");
  const controller = new AbortController();
  const progress = onLine("started", () => controller.abort());
  const [aborted, other] = await Promise.allSettled([
    agent.build({ progress, signal: controller.signal }),
    agent.build(),
  ]);
  expect(aborted).toMatchObject({ reason: ABORTED });
  expect(other).toMatchObject({ status: "fulfilled" });
  expect(await agent.leftovers()).toEqual(NOTHING);
});
