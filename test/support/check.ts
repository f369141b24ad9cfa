import { findHarness } from "../../harnesses/registry.ts";
import type { Harness } from "../../harnesses/types.ts";
import { inspectImage } from "../../images/store.ts";
import { dockerBackend } from "../../sandbox/backends/docker.ts";
import type { ImageUnderTest, Outcome } from "../../verify/types.ts";
import { builtImage, engine } from "./images.ts";

/** What the hook check takes: the image of `spec`, or another one, as that agent or as `harness`. */
export async function subjectOf(
  spec: string,
  reference?: string,
  harness?: Harness,
): Promise<ImageUnderTest> {
  const [name = "", version] = spec.split("@");
  const agent = harness ?? findHarness(name);
  const docker = await engine();
  const imageId = reference
    ? (await inspectImage(docker, reference))?.id
    : (await builtImage(spec)).imageId;
  return {
    imageId,
    target: { harness: agent, version: version ?? agent.pin },
    backend: dockerBackend(docker),
    hostEnv: {},
  };
}

export function statuses({ checks }: Pick<Outcome, "checks">) {
  return Object.fromEntries(checks.map(({ id, status }) => [id, status]));
}

/** The containers, in any state, that were started from this image. */
export async function containersOf(imageId: string) {
  return (await (await engine()).api.listContainers({ all: true })).filter(
    ({ ImageID }) => ImageID === imageId,
  );
}
