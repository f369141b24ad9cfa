import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { followLog } from "../../images/engine-log.ts";
import { contextStream } from "../../images/tar.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { cleanEnv, SHARED_HOME, sandboxAt } from "./cli.ts";

export const engine = () => findEngine(cleanEnv());

/** The report of a harness's image, built if need be. */
export async function builtImage(spec: string) {
  const result = await sandboxAt(SHARED_HOME)(["image", "build", spec, "--no-verify", "--json"]);
  expect(result.exitCode, result.stderr).toBe(0);
  return JSON.parse(result.stdout)[0];
}

/** Extends a harness's image as a user would, and returns the new tag. It is removed when the test ends. */
export async function deriveImage(
  spec: string,
  steps: string[],
  files: Record<string, string> = {},
) {
  const { api } = await engine();
  const tag = `sandbox-test/derived:${randomUUID()}`;
  const dockerfile = [`FROM ${(await builtImage(spec)).imageId}`, ...steps].join("\n");
  const context = new Map(
    Object.entries({ ...files, Dockerfile: dockerfile }).map(([path, text]) => [
      path,
      Buffer.from(text),
    ]),
  );
  const log = await api.buildImage(contextStream(context, [], ""), {
    t: tag,
    networkmode: "none",
    forcerm: true,
    nocache: true,
  });
  await followLog(log, "derive an image", () => {});
  onTestFinished(() => api.getImage(tag).remove({ force: true }));
  return tag;
}

/** The containers, in any state, that have this folder mounted. */
export async function containersOn(folder: string) {
  const containers = await (await engine()).api.listContainers({ all: true });
  return containers.filter(({ Mounts }) => Mounts.some(({ Source }) => Source === folder));
}
