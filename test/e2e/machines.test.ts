import { createHash } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdirSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { engine } from "../support/images.ts";
import { workplace } from "./sandboxes-support.ts";

test("a project, a home and a state folder with spaces, commas, colons and accents work, as an odd uid", async () => {
  const [home, project] = ["é, a:b", "ü, c:d $x 'q'"].map((name) => join(scratch(), name));
  for (const folder of [home, project]) mkdirSync(folder);
  if (process.getuid() === 0) chownSync(project, 501, 20);
  const result = await workplace({ home, project }).shell(
    [],
    "touch made ~/made && git init -q && whoami >/dev/null && pwd",
  );
  expect(result.stdout).toEqual(project);
  expect(result.stderr).toBe("");
  expect(statSync(join(project, "made")).uid).toBe(statSync(project).uid);
});

test("the engine of the current Docker context is the one used", async () => {
  const folder = scratch();
  const target = (await engine()).host.replace("unix://", "");
  let connections = 0;
  const forwarder = createServer({ allowHalfOpen: true }, (socket) => {
    connections++;
    const onward = connect({ path: target, allowHalfOpen: true }).on("error", () =>
      socket.destroy(),
    );
    socket
      .on("error", () => onward.destroy())
      .pipe(onward)
      .pipe(socket);
  });
  await once(forwarder.listen(join(folder, "engine.sock")), "listening");
  onTestFinished(() => forwarder.close());
  const DOCKER_CONFIG = scratch({
    "config.json": '{"currentContext":"mine"}',
    [`contexts/meta/${createHash("sha256").update("mine").digest("hex")}/meta.json`]:
      JSON.stringify({
        Endpoints: { docker: { Host: `unix://${folder}/engine.sock` } },
      }),
  });
  const result = await workplace({ env: { DOCKER_CONFIG, DOCKER_HOST: "" } }).shell(
    [],
    "echo there",
  );
  expect(result.stdout).toBe("there");
  expect(connections > 0).toBe(true);
});
