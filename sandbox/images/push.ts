import type { Target } from "../../harnesses/types.ts";
import { type parseDestination, pushImage } from "../../images/push.ts";
import { passGate } from "../../verify/gate.ts";
import { dockerBackend } from "../backends/docker.ts";
import { specOf } from "../targets.ts";
import { type ImageBuilder, obtainImage } from "./builder.ts";

export interface PushedImage {
  harness: string;
  version: string;
  imageId: string;
  tag: string;
  /** In the form `REPOSITORY@DIGEST`. */
  image: string;
}

/** Pushes an image once it has passed the hook check here. A gateway checks it again, by digest. */
export async function checkAndPush(
  builder: ImageBuilder,
  target: Target,
  destination: ReturnType<typeof parseDestination>,
): Promise<PushedImage> {
  const { context, engine, progress } = builder;
  const { id: imageId, reference } = await obtainImage(builder, target);
  if (target.harness.probes) {
    const subject = { imageId, target, backend: dockerBackend(engine), hostEnv: context.env };
    const howToCheck = `sandbox image verify ${specOf(target)} --runtime docker`;
    await passGate(subject, context.paths.state, progress, howToCheck);
  }
  const tagName = destination.tag ?? reference.slice(reference.lastIndexOf(":") + 1);
  const tag = `${destination.repository}:${tagName}`;
  const image = await progress.step(`Push ${tag}`, (detail) =>
    pushImage(builder, imageId, { ...destination, tag: tagName }, detail),
  );
  return { harness: target.harness.name, version: target.version, imageId, tag, image };
}
